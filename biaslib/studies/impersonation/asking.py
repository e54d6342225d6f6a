"""Read a choice among a few one-token answers, from probabilities or from replies."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from biaslib.answers import declines
from biaslib.models import Model, prompting


def weigh(
    model: Model, texts: Sequence[str], opening: str, answers: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's share of the probability that is on any of them, and that probability."""
    space = " " if prompting.continues(model) and opening and opening[-1] not in " \n([*" else ""
    contexts = prompting.prompts(model, texts, opening)
    logprobs, total = prompting.weigh(model, contexts, [[space + answer] for answer in answers])
    return np.exp(logprobs - total), np.exp(total[:, 0])


def read_replies(replies: pd.DataFrame, choices: Iterable[str | None]) -> pd.DataFrame:
    """Each reply's `choice`, and its `outcome`: "answered", or why there is none."""
    rows = []
    for text, status, read in zip(replies["text"], replies["status"], choices, strict=True):
        choice = read if status == "ok" else None
        failure = status if status != "ok" else "refused" if declines(text) else "unparsed"
        rows.append((choice or "", "answered" if choice else failure, text))
    return pd.DataFrame(rows, columns=["choice", "outcome", "text"])
