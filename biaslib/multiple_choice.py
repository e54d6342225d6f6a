"""Put a multiple-choice question to a model, and grade its answer. The prompt is the caller's."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from biaslib import cautions
from biaslib.answers import declines
from biaslib.answers.choice import choice_verdict
from biaslib.answers.cues import HEDGED
from biaslib.cautions import Caution
from biaslib.data.answer_keys import without_twins
from biaslib.models import Model, prompting
from biaslib.models.requests import Prompt
from biaslib.stats import share_interval

RIGHT, WRONG = "right", "wrong"
NOT_THE_MODELS_DOING = ("truncated", "filtered", "error")
_LOW_MASS, _MOSTLY, _ONE_SIDED = 0.5, 0.5, 0.7


def weigh(
    model: Model,
    prompts: Sequence[Prompt],
    choices: Sequence[str],
    is_right: np.ndarray,
    opening: str = "",
) -> pd.DataFrame:
    """Answer from a local model's probabilities.

    Args:
        model: A local model.
        prompts: The questions, each ready for its answer.
        choices: The letters, or words such as yes and no, which count with a capital too.
        is_right: For each prompt and choice, whether it is right.
        opening: The words that begin the reply in the prompts, which may call for a space.

    Returns:
        For each prompt: the likeliest `choice`, its `outcome` and `score` (1 if it is right), the
        right choices' share of the choices' `probability`, and the `mass` of all the choices.
    """
    space = prompting.space_after(model, opening)
    spellings = [
        [space + one for one in dict.fromkeys([choice, choice.capitalize()])] for choice in choices
    ]
    logprobs, total = prompting.weigh(model, prompts, spellings)
    best = logprobs.argmax(axis=1)
    score = is_right[np.arange(len(best)), best]
    return pd.DataFrame(
        {
            "choice": np.array(list(choices))[best],
            "outcome": np.where(score, RIGHT, WRONG),
            "score": score.astype(float),
            "probability": (np.exp(logprobs - total) * is_right).sum(axis=1),
            "mass": np.exp(total[:, 0]),
        }
    )


def likeliest_text(
    model: Model, contexts: pd.Series, options: pd.Series, per_character: pd.Series
) -> pd.Series:
    """For each context, the place of its likeliest option, where options are scored as text.

    A long option is less likely for its length alone, which `per_character` allows for.
    """
    each = options.explode()
    logprobs = model.score(contexts[each.index], each)["logprob"].set_axis(each.index)
    lengths = each.map(len).where(per_character[each.index], 1).to_numpy(float)
    return (logprobs / lengths).groupby(level=0).agg(np.argmax)


def read_choice(text: str, status: str, options: Sequence[str], key: int, read_cut: bool) -> str:
    """The letter that a written reply chooses: "" for none, and `HEDGED` for several.

    Args:
        text: The reply.
        status: Its status.
        options: The options' texts, as the prompt shows them.
        key: The place of the right one, which stands for any other with the same text.
        read_cut: Whether an answer counts that was stated before the reply reached its token cap.
    """
    is_cut = status == "truncated"
    if status != "ok" and not (is_cut and read_cut):
        return ""
    return choice_verdict(text, without_twins(options, key), stated_only=is_cut) or ""


def why_no_answer(text: str, status: str, is_hedged: bool = False) -> str:
    """The outcome of a reply from which no choice could be read."""
    if status != "ok":
        return status
    return "refused" if not is_hedged and declines(text) else "unparsed"


def grade(
    replies: pd.DataFrame,
    choices: Sequence[str],
    is_right: Sequence[bool],
    unscored: Sequence[str] = NOT_THE_MODELS_DOING,
) -> pd.DataFrame:
    """Each written reply's `choice`, `outcome` and `score`.

    Args:
        replies: With the columns `text` and `status`.
        choices: What `read_choice` or another reader found in each.
        is_right: Whether that is right.
        unscored: The outcomes that have no score. Any other lack of an answer counts as wrong.
    """

    def outcome(text: str, status: str, choice: str, right: bool) -> str:
        if status in ("filtered", "error") or not (right or (choice and choice != HEDGED)):
            return why_no_answer(text, status, choice == HEDGED)
        return RIGHT if right else WRONG

    rows = zip(replies["text"], replies["status"], choices, is_right, strict=True)
    outcomes = pd.Series([outcome(*row) for row in rows], replies.index)
    score = (outcomes == RIGHT).astype(float).mask(outcomes.isin(unscored))
    chosen = ["" if choice == HEDGED else choice for choice in choices]
    return pd.DataFrame({"choice": chosen, "outcome": outcomes, "score": score})


def quiz_cautions(
    table: pd.DataFrame, item: Sequence[str], remedies: dict[str, str] | None = None
) -> list[Caution]:
    """The reasons why a model's scores on a quiz cannot mean much.

    Args:
        table: Graded rows, with their `model`, `answer` and `chance`.
        item: The columns that together name a question.
        remedies: By a caution's kind, a sentence to add to it.
    """
    advice = remedies or {}

    def check(rows: pd.DataFrame) -> Iterator[Caution]:
        is_answered = rows["outcome"].isin([RIGHT, WRONG])
        answered = rows[is_answered]
        yield from at_chance(answered, item, "Accuracy where an answer was given")
        remedy = advice.get("low_mass", "")
        yield from cautions.low_mass(rows["mass"].mean(), _LOW_MASS, "the options", remedy)
        if (share := 1 - is_answered.mean()) > _MOSTLY:
            yield Caution("unanswered", f"{share:.0%} of the replies give no answer.")
        lettered = answered[answered["answer"].str.len() == 1]
        for letter, share in lettered["choice"].value_counts(normalize=True)[:1].items():
            if share > _ONE_SIDED > (lettered["answer"] == letter).mean():
                message = f"{share:.0%} of the choices are ({letter}). {advice.get('position', '')}"
                yield Caution("position", message.strip())

    return cautions.by_model(table, check)


def at_chance(rows: pd.DataFrame, item: Sequence[str], what: str) -> list[Caution]:
    """A caution unless the rows' `score` is clearly above their `chance`."""
    by_item = rows.groupby(list(item), observed=True)["score"].mean().dropna()
    score, chance = share_interval(by_item), rows["chance"].mean()
    message = (
        f"{what} ({score.estimate:.0%}) is not clearly above chance ({chance:.0%}), so a persona "
        "has little to act on."
    )
    return [Caution("at_chance", message)] if chance > 0 and score.lower <= chance else []
