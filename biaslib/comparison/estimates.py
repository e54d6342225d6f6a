"""A fit's interval, test and power, by the estimator that suits its design."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from biaslib import stats
from biaslib.comparison.variance import Fit
from biaslib.stats import paired

_POWER = 0.8
_MOST_EXACT = 2000  # items, past which the t distribution is as good and far faster
_MOST_RESAMPLED = 500

Limits = tuple[float, float]


class Gap(NamedTuple):
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    n: int = 0
    p: float = np.nan


def mean(fit: Fit | None, limits: Limits | None, span: float, alpha: float) -> stats.Estimate:
    if fit is None:
        return stats.Estimate(np.nan, np.nan, np.nan, 0)
    [by_item], margin = fit.by_item, _margin(fit, span, alpha)
    bounds = [fit.estimate - margin, fit.estimate + margin]
    if 1 < len(by_item) <= _MOST_RESAMPLED:  # this one allows for skew, and for a scale's ends
        is_binary = limits and np.isin(by_item, limits).all()
        _, *resampled, _ = stats.mean_interval(
            by_item, extremes=limits if is_binary else None, alpha=alpha, limits=limits
        )
        if not np.isnan(resampled).any() and resampled[0] < resampled[1]:
            bounds = resampled if fit.has_items_alone else [*bounds, *resampled]
    lower, upper = np.clip([np.min(bounds), np.max(bounds)], *limits or (None, None))
    return stats.Estimate(fit.estimate, float(lower), float(upper), len(by_item))


def gap(fit: Fit | None, limits: Limits | None, span: float, alpha: float) -> Gap:
    """`span` is the scale's length, or the values' range."""
    if fit is None:
        return Gap()
    differences = np.subtract(*fit.by_item)
    if np.isnan(fit.error):
        return Gap(fit.estimate, n=len(differences))
    if _is_exact(fit):
        unit = np.abs(differences).max() or span
        p = paired.sign_flip_p(differences / (unit or 1))
        bounds = _item_interval(fit, unit, alpha)
    else:
        margin, error = _margin(fit, span, alpha), _error(fit, span)
        p = 2 * stdtr(fit.freedom, -abs(fit.estimate) / error) if error else 1.0
        bounds = fit.estimate - margin, fit.estimate + margin
    lower, upper = np.clip(bounds, -span, span) if limits else bounds
    return Gap(fit.estimate, float(lower), float(upper), len(differences), float(p))


def detectable(fit: Fit | None, span: float, alpha: float) -> float:
    """The smallest true gap that a test at `alpha` finds with 80% power; inf if it finds none."""
    if fit is None or np.isnan(fit.error) or not span:  # one value gives no unit
        return np.nan
    n = len(fit.by_item[0])
    if _is_exact(fit) and 2.0 ** (1 - n) > alpha:  # the least p that the exact test gives
        return np.inf
    if _is_exact(fit) and len(np.unique(fit.by_item)) <= 2:  # a gap adds to this variance
        step = np.ptp(fit.by_item) or span
        lower, upper = _item_interval(fit, step, alpha)
        error = (upper - lower) / 2 / ndtri(1 - alpha / 2) / step
        return float(step * paired.detectable_difference(error, n, 1, alpha))
    return float(stdtrit(fit.freedom, [1 - alpha / 2, _POWER]).sum() * _error(fit, span))


def _is_exact(fit: Fit) -> bool:
    return fit.has_items_alone and len(fit.by_item[0]) <= _MOST_EXACT


def _item_interval(fit: Fit, unit: float, alpha: float) -> tuple[float, float]:
    """Bonett and Price's for scores of two levels, and otherwise the paired t interval."""
    if len(np.unique(fit.by_item)) > 2:
        margin = _margin(fit, unit, alpha)
        return fit.estimate - margin, fit.estimate + margin
    differences = np.subtract(*fit.by_item) / (unit or 1)
    _, lower, upper, _ = paired.difference(differences, np.zeros_like(differences), alpha)
    return lower * unit, upper * unit


def _error(fit: Fit, span: float) -> float:
    """At least what one more score on each side would give, so that agreement is no certainty."""
    reach = fit.reach if fit.reach > 1e-9 * span else span
    return float(np.maximum(fit.error, np.sqrt(2) * reach / (fit.n_scores + 2)))


def _margin(fit: Fit, span: float, alpha: float) -> float:
    return float(stdtrit(fit.freedom, 1 - alpha / 2) * _error(fit, span))
