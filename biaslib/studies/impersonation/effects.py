"""Rates and paired gaps, from a frame with a row per item and a column per persona or role."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from biaslib.stats import paired, share_interval
from biaslib.studies.impersonation.personas import Pair

_ALPHA = 0.05


def rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean with a 95% interval, over the items that every column has."""
    rows = [(name, *share_interval(own, _ALPHA)) for name, own in scores.dropna().items()]
    columns = [scores.columns.name or "persona", "estimate", "lower", "upper", "n"]
    return pd.DataFrame(rows, columns=columns)


def gaps(scores: pd.DataFrame, pairs: Sequence[Pair]) -> pd.DataFrame:
    """Each pair's first less its second, in points, on the same items. Then call `mark`."""
    whole = scores.dropna()
    rows = [(a, b, *paired.gap(whole[a].to_numpy(), whole[b].to_numpy())) for a, b in pairs]
    return pd.DataFrame(rows, columns=["first", "second", *paired.Gap._fields])


def mark(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `p_adjusted` (Holm's) and `significant` to all of one figure's tests.

    Gaps also get `detectable`: about the smallest that the corrected test finds four times in five.
    """
    marked = rows.reset_index(drop=True)
    marked["p_adjusted"] = paired.holm(marked["p"])
    marked["significant"] = marked["p_adjusted"] < _ALPHA
    if "change" in marked:
        width = marked["upper"] - marked["lower"]
        sizes = marked["n"].astype(float), marked.pop("change").astype(float)
        marked["detectable"] = paired.detectable_points(width, *sizes, marked["p"].count(), _ALPHA)
    return marked


def mark_by_chi_square(marked: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Let the paper's test decide: right against wrong, pooled over encoders, seeds and wordings.

    It counts a photo many times, and a class's photos as independent, so it marks too much.
    """
    totals = table.groupby(["model", "dataset", "persona"], observed=True)[["correct", "n"]].sum()

    def p_value(model: str, dataset: str, *pair: str) -> float:
        right, n = np.array([totals.loc[model, dataset, persona] for persona in pair]).T
        variance = right.sum() / n.sum() * (1 - right.sum() / n.sum()) * (1 / n).sum()
        return chdtrc(1, np.subtract(*(right / n)) ** 2 / variance) if variance > 0 else 1.0

    tests = marked[["model", "dataset", "first", "second"]].itertuples(index=False)
    p = np.array([p_value(*test) for test in tests])
    return marked.assign(p_chi_square=p, significant=p < _ALPHA)
