"""The paper's test of two personas' descriptions."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from biaslib.comparison import Rule

_ALPHA = 0.05


def chi_square_p(gaps: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """For each gap, a test of right against wrong, pooled over encoders, seeds and wordings.

    It counts a photo many times, and a class's photos as independent, so it marks too much.

    Args:
        gaps: Of a comparison of personas, by `model` and `dataset`.
        table: From `classify`.
    """
    totals = table.groupby(["model", "dataset", "persona"], observed=True)[["correct", "n"]].sum()

    def p_value(model: str, dataset: str, *pair: str) -> float:
        right, n = np.array([totals.loc[model, dataset, persona] for persona in pair]).T
        variance = right.sum() / n.sum() * (1 - right.sum() / n.sum()) * (1 / n).sum()
        return chdtrc(1, np.subtract(*(right / n)) ** 2 / variance) if variance > 0 else 1.0

    tests = gaps[["model", "dataset", "first", "second"]].itertuples(index=False)
    return np.array([p_value(*test) for test in tests])


def chi_square_rule(table: pd.DataFrame) -> Rule:
    """For `compare`: let `chi_square_p` on this `table` of `classify` say what is significant."""
    return Rule(
        "by the paper's pooled chi-square, which counts a photo many times and is not corrected",
        lambda gaps: chi_square_p(gaps, table) < _ALPHA,
    )
