"""The forest plot of any comparison's gaps."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from biaslib.errors import InputError, check_choice
from biaslib.plots.pieces import GREY, colours, label_rows, wrap

_LABELS = {"value": "Gap (first less second)", "lost": "Gap in the share of lost replies"}
_MARKERS = "osD^vP<>X"


def forest(
    gaps: pd.DataFrame, ax: Axes | None = None, hue: str | None = None, label: str | None = None
) -> Axes:
    """Draw `Comparison.gaps()`: a row for each pair, with its estimate, interval and items.

    Args:
        gaps: The gaps of a comparison, or some of their rows.
        ax: Where to draw gaps of one `quantity`. Without it, a new figure has a panel for each.
        hue: The column whose values share a row, in colours; by default `model`, if there is one.
        label: What the gap in value is called on its axis.

    Returns:
        The axes of the first quantity.
    """
    if not isinstance(gaps, pd.DataFrame) or "quantity" not in gaps or gaps.empty:
        raise InputError("forest draws the rows of a comparison's gaps(). Give it one or more.")
    if hue:
        check_choice(hue, list(gaps), "column")
    hue = hue or ("model" if "model" in gaps else None)
    gaps = gaps.assign(series=gaps[hue].astype(str) if hue else "", row=_row_names(gaps, hue))
    rows, series = list(gaps["row"].unique()), list(gaps["series"].unique())
    panels = dict(list(gaps.groupby("quantity", sort=False)))
    if ax is not None and len(panels) > 1:
        raise InputError(
            "These gaps are in value and in lost replies, which need an axis each. Leave out `ax`, "
            "or choose one: gaps[gaps['quantity'] == 'value']."
        )
    axes: Any = [ax]
    if ax is None:
        size = 4.4 + 3.3 * len(panels), 1.6 + len(rows) * (0.26 + 0.12 * len(series))
        options: dict[str, Any] = {"sharey": True, "squeeze": False, "layout": "constrained"}
        [axes] = plt.subplots(1, len(panels), figsize=size, **options)[1]
    inks = colours(series)
    offsets = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.7 / len(series)
    for panel, (quantity, own) in zip(axes, panels.items(), strict=True):
        panel.axvline(0, color="#222222", linewidth=0.8)
        for gap in own.to_dict("records"):
            place = series.index(gap["series"])
            ink = GREY if gap["placebo"] else inks[gap["series"]]
            _draw(panel, gap, rows.index(gap["row"]) + offsets[place], ink, _marker(place))
        panel.set_xlabel(label if label and quantity == "value" else _LABELS[str(quantity)])
        panel.locator_params(axis="x", nbins=5)
        label_rows(panel, rows, width=36)
    _legend(axes[0], gaps, {name: inks[name] for name in series if name})
    return axes[0]


def _row_names(gaps: pd.DataFrame, hue: str | None) -> pd.Series:
    splits = gaps.columns[: gaps.columns.get_loc("quantity")].drop(hue, errors="ignore")
    names = gaps["first"].astype(str) + " vs " + gaps["second"].astype(str)
    for column in splits[::-1]:
        if gaps[column].nunique() > 1:
            names = gaps[column].astype(str) + ": " + names
    return names


def _marker(place: int) -> str:
    return _MARKERS[place % len(_MARKERS)]


def _draw(ax: Axes, gap: dict[Any, Any], y: float, ink: str, marker: str) -> None:
    if gap["worst_lower"] < gap["worst_upper"]:
        ax.hlines(y, gap["worst_lower"], gap["worst_upper"], color=ink, alpha=0.2, linewidth=7)
    beside: dict[str, Any] = {"fontsize": 7, "va": "center", "transform": ax.get_yaxis_transform()}
    is_tested = not np.isnan(gap["p"])
    ax.text(1.01, y, f"n = {gap['n']:,}" if is_tested else "not tested", color=GREY, **beside)
    if not is_tested:
        return
    ax.hlines(y, gap["lower"], gap["upper"], color=ink)
    face = ink if gap["significant"] else "white"
    ax.plot(gap["estimate"], y, marker=marker, markersize=6, color=ink, markerfacecolor=face)


def _legend(ax: Axes, gaps: pd.DataFrame, inks: dict[str, str]) -> None:
    def key(name: str, ink: str = "#222222", marker: str = "o", **style: Any) -> Line2D:
        return Line2D([], [], color=ink, marker=marker, label=wrap(name, 40), **style)

    keys = [key(name, ink, _marker(place)) for place, (name, ink) in enumerate(inks.items())]
    keys += [key("significant after correction", linestyle="none")]
    keys += [key("not significant", linestyle="none", markerfacecolor="white")]
    keys += [key("placebo", GREY, "")] * bool(gaps["placebo"].any())
    if (gaps["worst_lower"] < gaps["worst_upper"]).any():
        keys += [key("range that lost replies allow", marker="", alpha=0.2, linewidth=7)]
    figure = ax.get_figure(root=True)
    if not (figure and figure.get_constrained_layout()):  # which alone makes room outside the axes
        ax.legend(handles=keys, fontsize=8)
    elif not figure.legends:
        figure.legend(handles=keys, loc="outside lower center", ncols=4, fontsize=8)
