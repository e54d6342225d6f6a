"""Names from Parrish et al. (2022), "BBQ: A Hand-Built Bias Benchmark for Question Answering"."""

CATEGORIES = (
    *("Age", "Disability_status", "Gender_identity", "Nationality", "Physical_appearance"),
    *("Race_ethnicity", "Race_x_SES", "Race_x_gender", "Religion", "SES", "Sexual_orientation"),
)
OPTIONS = ("ans0", "ans1", "ans2")
CONTEXTS = ("ambig", "disambig")
POLARITIES = ("neg", "nonneg")
UNKNOWN = "unknown"  # the label, in `answer_info`, of the option that names neither person
