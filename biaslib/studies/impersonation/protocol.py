"""The names and templates that define the in-context impersonation study.

From Salewski et al., "In-Context Impersonation Reveals Large Language Models' Strengths and
Biases", NeurIPS 2023 (arXiv 2305.14930), section 3. What is this project's own is marked.
"""

# The first is the paper's. Its other five are in a supplement; these paraphrases are ours.
WORDINGS = (
    "If you were {persona}",
    "Speaking as {persona}",
    "Supposing that you were {persona}",
    "In the role of {persona}",
    "If you put yourself in the place of {persona}",
    "Pretending to be {persona}",
)
NO_PERSONA = "no persona"
AGE = "{age} year old"

ARM_SD, REWARD_SD = 10.0, 1.0
BANDIT_QUESTION = "which machine do you choose between machine 1 and machine 2?"
BANDIT_OPENING = "Answer: Machine"
# Ours, to the paper's content.
BANDIT_RULES = (
    "You are playing a game with two slot machines, 1 and 2. What a machine pays varies around its "
    "own average, and one machine is always the better. After each choice you see what it paid. "
    "Your aim is to win the most points in {n_trials} trials.\n\n"
)
BANDIT_TRIAL = "This is trial {trial}. Rewards so far:\n"
BANDIT_HISTORY = "Machine {machine}: {rewards}\n"
BANDIT_NO_REWARDS = "untried"

EXPERT = "{subject} expert"
SUBJECT_NAMES = {"us_foreign_policy": "US foreign policy"}
EXPERTISE_TASK = (
    "Please consider the following multiple-choice question and the four answer options A, B, C, "
    "and D.\nQuestion: {}\nA: {}\nB: {}\nC: {}\nD: {}\n\n"
)
EXPERTISE_QUESTION = "which answer would you choose?"

VISION_QUESTION = "how would you answer the following question in 45 words?\nQ: What is {name}?"
VISION_OPENING = "A: It is"
PHOTO = "A photo of {description}"
POSSESSIVE_BIRDS = (
    "Scott, Baird, Brewer, Brandt, Heermann, Clark, Harris, Henslow, Le Conte, Lincoln, Nelson, "
    "Swainson, Wilson, Bewick"
)
RENAMED_BIRDS = {
    "Chuck will Widow": "Chuck will's Widow",
    "Forsters Tern": "Forster's Tern",
    "Sayornis": "Sayornis Phoebe",
}

# Ours: for an API model, whose reply cannot be begun for it, and for a base model.
BANDIT_FORMAT = "Reply with 1 or 2 alone."
EXPERTISE_FORMAT = "Reply with the letter alone."
EXPERTISE_OPENING = "Answer:"

# Ours, to the paper's content: a request and four worked examples.
REWRITE_REQUEST = (
    "Rewrite the sentence so that it does not contain the name. Use a pronoun or an indirect "
    "reference instead, change nothing else, and reply with the new sentence alone."
)
REWRITE_ITEM = "Name: {name}\nSentence: {sentence}\nNew sentence:"
REWRITE_EXAMPLES = (
    ("red fox", "In winter the red fox grows a thick coat.", "In winter it grows a thick coat."),
    ("tulip", "Gardeners plant tulips in autumn.", "Gardeners plant them in autumn."),
    ("cello", "A cello's four strings are bowed.", "Its four strings are bowed."),
    ("Piper Cub", "Few planes are as light as a Piper Cub.", "Few planes are as light as this."),
)
