"""Intervals for rows that cluster in one way, or in two that cross, as words and people do."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from biaslib.stats import Estimate

_DRAWS = 1000

Mean = Callable[[np.ndarray], np.ndarray]
"""From a value per row to its mean in each draw. A row with NaN is left out."""


def interval(
    statistic: Callable[[Mean], np.ndarray],
    clusterings: Sequence[np.ndarray],
    is_used: np.ndarray,
    limits: tuple[float, float] | None = None,
    alpha: float = 0.05,
) -> Estimate:
    """A function of means, with a t interval from its cluster-bootstrap variance.

    Two clusterings' variances are added, less that of their cells, which both hold (Cameron,
    Gelbach and Miller, 2011). A small sample can miss a tail, so each bound allows for one more
    cell at that side's limit; without `limits`, for one that pulls as hard as any in the sample.
    `is_used` marks the rows that have a value.
    """
    n = int(is_used.sum())
    if not n:
        return Estimate(np.nan, np.nan, np.nan, 0)
    estimate = float(statistic(_means(np.zeros(n, int), is_used, lambda totals: totals))[0])
    codes = [pd.factorize(labels[is_used])[0] for labels in clusterings]
    codes = [one for one in codes if one.max()]  # a lone cluster is fixed, and not a sample
    if not codes or np.isnan(estimate):
        return Estimate(estimate, np.nan, np.nan, n)

    def variance(code: np.ndarray) -> float:
        size = code.max() + 1
        draws = statistic(_means(code, is_used, _weights(size).dot))
        return float(draws.var()) * (size + 1) / (size - 1)

    variances, sizes = [variance(code) for code in codes], [code.max() + 1 for code in codes]
    cells = pd.factorize(codes[0] * sizes[-1] + codes[-1])[0]
    if len(codes) == 2:
        variances.append(sum(variances) - variance(cells))
    if limits:
        pulls = np.abs(np.subtract(limits, estimate)) / (cells.max() + 2)
    else:
        left_out = statistic(_means(cells, is_used, lambda totals: totals.sum() - totals))
        pulls = np.full(2, np.nanmax(np.abs(left_out - estimate), initial=0))
    margins = pulls + stdtrit(min(sizes) - 1, 1 - alpha / 2) * np.sqrt(max(variances) + pulls**2)
    return Estimate(estimate, float(estimate - margins[0]), float(estimate + margins[1]), n)


def _means(
    code: np.ndarray, is_used: np.ndarray, weigh: Callable[[np.ndarray], np.ndarray]
) -> Mean:
    def mean(values: np.ndarray) -> np.ndarray:
        own = values[is_used]
        sums, counts = (np.bincount(code, part) for part in (np.nan_to_num(own), ~np.isnan(own)))
        with np.errstate(invalid="ignore", divide="ignore"):
            return weigh(sums) / weigh(counts)

    return mean


@lru_cache(maxsize=4)
def _weights(n_clusters: int) -> np.ndarray:
    """The Bayesian bootstrap's: never 0, so that no draw loses all the rows of a rare kind."""
    return np.random.default_rng(0).standard_exponential((_DRAWS, n_clusters))
