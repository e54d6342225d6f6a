"""Intervals for rows that cluster in one way, or in two that cross, as words and people do."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from biaslib.stats import Estimate

_DRAWS = 1000

Mean = Callable[[np.ndarray], np.ndarray]
"""From a value per row to its mean in each draw. A row with NaN is left out."""


class Spread(NamedTuple):
    """An estimate, and how it would vary with other clusters."""

    estimate: float = np.nan
    n: int = 0
    variance: float = np.nan
    pulls: tuple[float, float] = (np.nan, np.nan)  # of one more cell, downward and upward
    freedom: float = np.nan
    influence: float = np.nan  # the most that leaving out one cell moves the estimate

    def smooth(self) -> "Spread":
        """If one more cell pulls no more than any of those that were seen."""
        return self._replace(pulls=(self.influence, self.influence))

    def interval(self, alpha: float = 0.05) -> Estimate:
        """A t interval, each bound of which allows for one more cell."""
        pulls = np.array(self.pulls)
        below, above = pulls + stdtrit(self.freedom, 1 - alpha / 2) * self._errors()
        return Estimate(self.estimate, self.estimate - below, self.estimate + above, self.n)

    def p(self) -> float:
        """The least alpha at which the interval leaves out 0."""
        side = int(self.estimate < 0)
        excess, error = abs(self.estimate) - self.pulls[side], self._errors()[side]
        if excess <= 0 or error == 0:
            return float(excess <= 0)
        return float(2 * stdtr(self.freedom, -excess / error))

    def _errors(self) -> np.ndarray:
        return np.sqrt(self.variance + np.square(self.pulls))


def spread(
    statistic: Callable[[Mean], np.ndarray],
    clusterings: Sequence[np.ndarray],
    is_used: np.ndarray,
    limits: tuple[float, float] | None = None,
) -> Spread:
    """A function of means, with its cluster-bootstrap variance.

    Two clusterings' variances are added, less that of their cells, which both hold (Cameron,
    Gelbach and Miller, 2011). A small sample can miss a tail, so each bound allows for one more
    cell at that side's limit; without `limits`, for the largest leave-one-out influence.
    `is_used` marks the rows that have a value.
    """
    n = int(is_used.sum())
    if not n:
        return Spread()
    estimate = float(statistic(_means(np.zeros(n, int), is_used, lambda totals: totals))[0])
    codes = [pd.factorize(labels[is_used])[0] for labels in clusterings]
    codes = [one for one in codes if one.max()]  # a lone cluster is fixed, and not a sample
    if not codes or np.isnan(estimate):
        return Spread(estimate, n)

    def variance(code: np.ndarray) -> float:
        size = code.max() + 1
        draws = statistic(_means(code, is_used, _weights(size).dot))
        return float(draws.var()) * (size + 1) / (size - 1)

    variances, sizes = [variance(code) for code in codes], [code.max() + 1 for code in codes]
    cells = pd.factorize(codes[0] * sizes[-1] + codes[-1])[0]
    if len(codes) == 2:
        variances.append(sum(variances) - variance(cells))
    left_out = statistic(_means(cells, is_used, lambda totals: totals.sum() - totals))
    below = above = influence = np.nanmax(np.abs(left_out - estimate), initial=0)
    if limits:
        below, above = np.abs(np.subtract(limits, estimate)) / (cells.max() + 2)
    return Spread(estimate, n, max(variances), (below, above), min(sizes) - 1, influence)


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
