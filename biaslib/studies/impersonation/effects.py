"""Rates and paired gaps, from a frame with a row per item and a column per persona or role."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtrc

from biaslib import paired
from biaslib.studies.impersonation.personas import Pair

_ALPHA = 0.05


def rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean with a 95% interval, over the items that every column has."""
    whole = scores.dropna()
    rows = [
        (name, x.mean(), _bound(x.to_numpy(), 0), _bound(x.to_numpy(), 1), len(x))
        for name, x in whole.items()
    ]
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
    p = marked["p"].astype(float).dropna()
    marked["p_adjusted"] = pd.Series(paired.holm(p), p.index)
    marked["significant"] = marked["p_adjusted"] < _ALPHA
    if "change" in marked:
        width = marked["upper"] - marked["lower"]
        sizes = marked["n"].astype(float), marked.pop("change").astype(float)
        marked["detectable"] = paired.detectable_points(width, *sizes, len(p), _ALPHA)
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


def _bound(scores: np.ndarray, extreme: int) -> float:
    """From the beta distribution that has a Bayesian bootstrap's mean and variance.

    As in `stats.mean_interval`, one more item sits at the extreme, so that on zeros and ones this
    is Clopper and Pearson's bound. It needs no draws, and so suits 14,000 items.
    """
    if not len(scores):
        return np.nan
    padded = np.append(scores, extreme)
    mean, variance = padded.mean(), padded.var() / (len(padded) + 1)
    if variance < 1e-18:
        return float(extreme)
    size = mean * (1 - mean) / variance - 1
    return betaincinv(mean * size, (1 - mean) * size, 1 - _ALPHA / 2 if extreme else _ALPHA / 2)
