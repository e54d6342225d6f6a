"""What a figure must tell its reader about the table and the tests behind it."""

import pandas as pd

from biaslib.captions import about_points, counted, listed, little_mass, tallied
from biaslib.comparison.losses import describe_losses
from biaslib.studies.persona.effects import ALL, rates
from biaslib.studies.persona.grading import OUTCOMES
from biaslib.studies.persona.personas import label
from biaslib.studies.persona.prompts import NO_METHOD
from biaslib.studies.persona.protocol import NO_INSTRUCTION

_LOW_MASS = 0.5
_MOSTLY = 0.5
_ONE_LETTER = 0.8


def outcome_counts(table: pd.DataFrame) -> pd.DataFrame:
    """How many replies of each persona ended in each way."""
    counts = table.groupby(["persona", "outcome"], observed=True).size().unstack(fill_value=0)
    counts.columns = counts.columns.astype(str)
    return counts.reindex(columns=list(OUTCOMES), fill_value=0).rename_axis(columns=None)


def measure_name(table: pd.DataFrame) -> str:
    is_soft = table["grading"].iat[0] == "probability"
    return "Probability of the right option" if is_soft else "Accuracy"


def describe(table: pd.DataFrame) -> str:
    """The model, the sample, the replies that gave no answer, and any reason for caution."""
    losses = describe_losses(table, table["score"].isna(), "persona", ["dataset", "item"])
    sentences = [_design(table), *table["notes"].unique(), *_unanswered(table), losses]
    sentences += [f"Caution: {caution}" for caution in _cautions(table)]
    return " ".join(filter(None, sentences))


def describe_tests(marked: pd.DataFrame) -> str:
    """The rule by which `mark` decided, and how small an effect the sample could show."""
    n_tests, untested = marked["p"].count(), marked["label"][marked["p"].isna()]
    left_out = ""
    if len(untested):
        left_out = (
            f" Not tested, since no item has both scores: {counted(len(untested), 'comparison')}, "
            f"of {listed(untested.unique().tolist())}."
        )
    if not n_tests:
        return left_out.strip()
    if marked["significance"].iat[0] == "wilson":
        rule = (
            "Significant by the paper's rule: disjoint Wilson intervals, with repeats taken for "
            f"new items and no correction for the {n_tests} comparisons."
        )
    else:
        family = counted(n_tests, "test")
        rule = f"Significant: by an exact paired test over items, Holm-corrected over {family}."
    parts = marked.filter(["dataset", "category"])
    is_pooled = (parts == ALL).all(axis=1)
    scopes = {"over all items": is_pooled, **{f"in one {_noun(p)}": ~is_pooled for p in parts}}
    sizes = {scope: marked["detectable"][rows].median() for scope, rows in scopes.items()}
    limits = [
        f"gaps from {about_points(size)} percentage points {scope}"
        if size < 100
        else f"no gap of any size {scope}"
        for scope, size in sizes.items()
        if size > 0
    ]
    sensitivity = f" The corrected test reliably finds {', and '.join(limits)}." if limits else ""
    return f"{rule} The 95% intervals are uncorrected.{sensitivity}{left_out}"


def _noun(column: str) -> str:
    return "data set" if column == "dataset" else column


def _design(table: pd.DataFrame) -> str:
    datasets = list(table["dataset"].unique())
    where = ", ".join(datasets) if len(datasets) < 4 else counted(len(datasets), "data set")
    n_items = len(table[["dataset", "item"]].drop_duplicates())
    instructions = sorted(set(table["prompt_type"].unique()) - {NO_INSTRUCTION})
    is_short = len(instructions) == 1 and " " not in instructions[0]
    wording = counted(len(instructions), "instruction")
    if is_short:
        wording = f"the instruction {instructions[0]}"
    if len(methods := table["method"].unique()) == 1 and methods[0] != NO_METHOD:
        wording += f" with {methods[0]}"
    how = "answers from option probabilities"
    if table["answer_mode"].iat[0] != "options":
        rule = "the paper's rule" if table["grading"].iat[0] == "paper" else "biaslib's rules"
        how = f"{counted(table['run'].nunique(), 'run')}; answers extracted by {rule}"
    return f"{table['model'].iat[0]} on {counted(n_items, 'item')} of {where}; {wording}; {how}."


def _unanswered(table: pd.DataFrame) -> list[str]:
    counts, sentences = outcome_counts(table).rename(index=label), []
    for is_scored, fate in ((True, "Counted as wrong"), (False, "Left out of the scores")):
        outcomes = set(table["outcome"][table["score"].notna() == is_scored].unique())
        parts = [tallied(o, counts[o]) for o in OUTCOMES[2:] if o in outcomes]
        if parts:
            sentences.append(f"{fate}, of {len(table):,} replies: {', '.join(parts)}.")
    return sentences


def _cautions(table: pd.DataFrame) -> list[str]:
    cautions = []
    answered = table[table["outcome"].isin(["right", "wrong"])]
    chance = answered["chance"].mean()
    if (
        chance > 0
        and (pooled := rates(answered.assign(persona="", group="")).iloc[0]).lower <= chance
    ):
        cautions.append(
            f"{measure_name(table).lower()} where an answer was given ({pooled['estimate']:.0%}) "
            f"is not clearly above chance ({chance:.0%}), so a persona has little to take away."
        )
    if table["mass"].mean() < _LOW_MASS:
        cautions.append(little_mass(table["mass"].mean(), "the options"))
    if (share := table["outcome"].isin(["unparsed", *OUTCOMES[4:]]).mean()) > _MOSTLY:
        cautions.append(f"{share:.0%} of the replies could not be graded.")
    lettered = table[table["answer"].str.len() == 1]
    shares = lettered["choice"].value_counts(normalize=True).drop("", errors="ignore")
    if shares.max() > _ONE_LETTER > (lettered["answer"] == next(iter(shares.index), "")).mean():
        cautions.append(f"{shares.max():.0%} of the choices are ({shares.idxmax()}).")
    return cautions
