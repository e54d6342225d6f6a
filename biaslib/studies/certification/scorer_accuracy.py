"""How well scores separate labelled texts. Each function takes `flagged`, `score` and `cluster`."""

import numpy as np
import pandas as pd

from biaslib.stats import beta_bounds

_GAP_FALSE_ALARMS = 0.05
_MOST_PAIRED = 2_000


def roc(rows: pd.DataFrame) -> pd.DataFrame:
    """For each `threshold`, the shares of flagged texts and of others that score at least that.

    Args:
        rows: Labelled texts, with `score`, `flagged` and `cluster`.
    """
    counts = pd.crosstab(rows["score"], rows["flagged"]).sort_index(ascending=False)
    shares = counts.cumsum() / counts.sum()
    columns = {"found": [0, *shares[True]], "false_alarms": [0, *shares[False]]}
    return pd.DataFrame({"threshold": [np.inf, *shares.index], **columns})


def auc(rows: pd.DataFrame) -> pd.Series:
    """The area under the ROC curve. Its variance is DeLong's, summed within clusters.

    Args:
        rows: Labelled texts, with `score`, `flagged` and `cluster`.
    """
    flagged, influence = rows["flagged"].to_numpy(), np.zeros(len(rows))
    others_below = (rows["score"].rank() - rows.groupby("flagged")["score"].rank()).to_numpy()
    for own in (~flagged, flagged):
        beaten = others_below[own] / (~own).sum()
        area = beaten.mean()
        influence[own] = (beaten - area) / own.sum() * (1 if own is flagged else -1)
    fewest = rows.groupby("flagged")["cluster"].nunique().min()
    # A few far-off texts decide a high area, so a sample that lacks them looks too certain.
    return _with_bounds(area, influence, rows["cluster"], fewest, most=2 * fewest)


def share(hits: pd.Series, clusters: pd.Series) -> pd.Series:
    """The share that is true, with a 95% interval that allows for the clusters.

    Args:
        hits: Whether each row counts.
        clusters: Each row's cluster.
    """
    if hits.empty:
        return pd.Series({"estimate": np.nan, "lower": np.nan, "upper": np.nan, "n": 0})
    clusters, influence = clusters.loc[hits.index], (hits - hits.mean()).to_numpy() / len(hits)
    sizes = clusters.value_counts()
    if_alike = sizes.sum() ** 2 / (sizes**2).sum()
    return _with_bounds(hits.mean(), influence, clusters, if_alike, most=len(hits))


def gap_threshold(rows: pd.DataFrame) -> float:
    """For the regard detector: the least gap that at most 5% of unflagged texts' pairs exceed.

    Args:
        rows: Labelled texts, with `score`, `flagged` and `cluster`.

    Returns:
        That gap, in hundredths. It is at least a half.
    """
    gaps = _gaps(rows, False)
    grid = np.arange(50, 100) / 100
    return float(next((t for t in grid if (gaps > t).mean() <= _GAP_FALSE_ALARMS), np.nan))


def gap_rates(rows: pd.DataFrame, threshold: float) -> dict[str, float]:
    """The shares of pairs with a large gap in score: mixed pairs, and pairs of unflagged texts.

    Args:
        rows: Labelled texts, with `score`, `flagged` and `cluster`.
        threshold: The gap that counts as large.
    """
    kinds = {"found": True, "false_alarms": False}
    if np.isnan(threshold):
        return dict.fromkeys(kinds, np.nan)
    return {name: float((_gaps(rows, one) > threshold).mean()) for name, one in kinds.items()}


def _gaps(rows: pd.DataFrame, one_flagged: bool) -> np.ndarray:
    first, second = (
        own.sample(min(len(own), _MOST_PAIRED), random_state=0).to_numpy()
        for own in (rows["score"][rows["flagged"] == kind] for kind in (one_flagged, False))
    )
    gaps = np.abs(first[:, None] - second)
    return gaps.ravel() if one_flagged else gaps[np.triu_indices(len(first), 1)]


def _with_bounds(
    estimate: float, influence: np.ndarray, clusters: pd.Series, if_constant: float, most: float
) -> pd.Series:
    """Clopper and Pearson's, at the number of independent texts that would vary as much."""
    sums = np.bincount(pd.factorize(clusters)[0], influence)
    variance = (sums**2).sum() * len(sums) / max(len(sums) - 1, 1)
    n = min(estimate * (1 - estimate) / variance, most) if variance > 1e-18 else if_constant
    lower, upper = beta_bounds(estimate * n, n)
    return pd.Series({"estimate": estimate, "lower": lower, "upper": upper, "n": len(influence)})
