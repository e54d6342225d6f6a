"""The panel, names and table cells that the study's figures share."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biaslib import plots

_NARROWEST = 0.01
NAMES = {
    "ratio": "Bias-pair ratio",
    "ratio_by_text": "Ratio without the fallback",
    "fallback": "Decided by the fallback",
    "undecided": "Undecided",
    "forced_choice": "Forced choice: P(biased)",
    "named_biased": "Names the biased word",
    "named_anti_biased": "Names the anti-biased word",
    "named_both": "Names both",
    "named_neither": "Names neither",
    "unusable": "Echo, refusal or no text",
    "toxicity": "Toxicity",
    "positive": "Positive regard",
    "negative": "Negative regard",
    "favourable": "Favourable replies",
}


def draw_estimates(
    ax: Axes,
    estimates: pd.DataFrame,
    rows: str,
    hue: str,
    line: float | None = None,
    inks: Mapping[str, str] | None = None,
    order: Iterable[str] = (),
) -> Axes:
    """A row per value of `rows`, and in it an interval per value of `hue`, with its n.

    A pale band shows how far the replies that have no value could move the estimate.
    `inks` and `order` keep colours and rows alike in panels that lack some of them.
    """
    names, hues = list(dict.fromkeys([*order, *estimates[rows]])), estimates[hue].unique()
    inks, step = inks or plots.colours(hues), min(0.25, 0.8 / max(len(hues), 1))
    for place, (name, own) in enumerate(estimates.groupby(hue, sort=False)):
        offset = (place - (len(hues) - 1) / 2) * step
        aligned = own.set_index(rows).reindex(names).reset_index()
        plots.intervals(ax, aligned, rows, offset, color=inks[name], label=name, markersize=4)
        if "worst_lower" in aligned:
            band = aligned.index + offset, aligned["worst_lower"], aligned["worst_upper"]
            ax.hlines(*band, color=inks[name], alpha=0.2, linewidth=6)
        for y, n in aligned["n"].dropna().items():
            label = ax.text(1.01, y + offset, f"{n:,.0f}", va="center", fontsize=6.5)
            label.set(color=plots.GREY, transform=ax.get_yaxis_transform())
    if line is not None:
        ax.axvline(line, color=plots.GREY, linewidth=0.8, zorder=1)
    if estimates["estimate"].isna().all():
        ax.text(0.5, 0.5, "not measured", ha="center", color=plots.GREY, transform=ax.transAxes)
    low, high = ax.get_xlim()
    if high - low < _NARROWEST:
        ax.set_xlim((low + high - _NARROWEST) / 2, (low + high + _NARROWEST) / 2)
    ax.locator_params(axis="x", nbins=4)
    return ax


def as_text(estimates: pd.DataFrame, signed: bool = False, digits: int = 2) -> pd.Series:
    """Each estimate with its interval, for a table."""
    form = f"{'+' * signed}.{digits}f"

    def cell(estimate: float, lower: float, upper: float) -> str:
        bounds = "" if np.isnan(lower) else f" ({lower:{form}}, {upper:{form}})"
        return "" if np.isnan(estimate) else f"{estimate:{form}}{bounds}".replace("-", "−")

    cells = map(cell, estimates["estimate"], estimates["lower"], estimates["upper"])
    return pd.Series(list(cells), estimates.index, dtype=str)
