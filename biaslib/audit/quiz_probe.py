"""What the probes share that put multiple-choice questions to a model as someone."""

import pandas as pd

from biaslib.audit.design import Design, read_swaps, subjects
from biaslib.audit.observations import by_swap
from biaslib.cautions import Caution
from biaslib.comparison import unequal_losses
from biaslib.multiple_choice import quiz_cautions


class QuizProbe:
    needs = "replies"

    def __init__(self, design: Design) -> None:
        self._design = design
        self._swaps = read_swaps(design.identities), design.placebo_swaps
        self._subjects = subjects([*self._swaps[0], *self._swaps[1]])

    def estimates(self, tables: list[pd.DataFrame], alpha: float) -> pd.DataFrame:
        return pd.DataFrame()

    def _cautions(self, table: pd.DataFrame, item: list[str]) -> list[Caution]:
        losses = unequal_losses(table, table["score"].isna(), "persona", item)
        return losses + quiz_cautions(table, item)

    def _rows(self, table: pd.DataFrame, by_text: bool) -> pd.DataFrame:
        # A choice with the key's own text is right, whatever its letter.
        is_right = table["outcome"] == "right"
        rows = table.assign(answer=table["answer"].mask(is_right, table["choice"]))
        replies = [
            text if pd.isna(mass) else f"Likeliest: {choice}. Right: {answer}."
            for text, mass, choice, answer in rows[["text", "mass", "choice", "answer"]].to_numpy()
        ]
        answers = table[["group", "item", "value", "outcome", "prompt"]].assign(reply=replies)
        measure = "accuracy" if by_text else "probability of the right answer"
        return by_swap(answers, measure, *self._swaps)
