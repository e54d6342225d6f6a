"""The two panels that several of the study's figures share."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from biaslib import plots
from biaslib.studies.persona.effects import ALL

_DROP_LABEL = "Relative drop (%); below 0 is a gain"


def draw_drops(ax: Axes, rows: pd.DataFrame, by: str = "label") -> Axes:
    """One drop per row with its interval, in its group's colour, filled where it is significant."""
    colours = plots.colours(rows["group"])
    for y, row in enumerate(rows.to_dict("records")):
        colour = colours[row["group"]]
        ax.hlines(y, row["lower"], row["upper"], color=colour)
        fill = colour if row["significant"] else "white"
        ax.plot(row["drop"], y, "D", color=colour, markerfacecolor=fill, markersize=5.5)
        _note_if_untested(ax, y, row["n"])
    _frame(ax, rows[by].tolist(), rows)
    return ax


def draw_spread(ax: Axes, rows: pd.DataFrame) -> Axes:
    """Per pair: a box over the data sets' drops, a point for each, and the pooled drop below."""
    colours = plots.colours(rows["group"])
    pairs = rows.groupby(["first", "second"], sort=False)
    for y, (_, own) in enumerate(pairs):
        colour, is_pooled = colours[own["group"].iat[0]], own["dataset"] == ALL
        sets, pooled = own[~is_pooled].dropna(subset="drop"), own[is_pooled].iloc[0]
        ax.boxplot(
            sets["drop"],
            positions=[y - 0.14],
            orientation="horizontal",
            whis=(0, 100),
            widths=0.34,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": colour, "edgecolor": colour, "alpha": 0.25},
            medianprops={"color": colour},
            whiskerprops={"color": colour},
            showcaps=False,
        )
        fills = np.where(sets["significant"], colour, "#FFFFFF")
        ax.scatter(sets["drop"], [y - 0.14] * len(sets), 16, fills, edgecolors=colour, zorder=3)
        ax.hlines(y + 0.24, pooled["lower"], pooled["upper"], color=colour, linewidth=2)
        fill = colour if pooled["significant"] else "white"
        ax.plot(pooled["drop"], y + 0.24, "D", color=colour, markerfacecolor=fill, markersize=5)
        _note_if_untested(ax, y, pooled["n"])
    _frame(ax, pairs["label"].first().tolist(), rows)
    marks = (
        ("o", "white", "one data set"),
        ("D", "white", "pooled, with interval"),
        ("s", None, "filled: significant"),
    )
    handles = [
        Line2D([], [], marker=m, color=plots.GREY, markerfacecolor=fill, linestyle="", label=text)
        for m, fill, text in marks
    ]
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def _note_if_untested(ax: Axes, y: float, n_items: int) -> None:
    if not n_items:
        across = ax.get_yaxis_transform()
        ax.text(0.02, y, "not tested", color=plots.GREY, fontsize=8, va="center", transform=across)


def _frame(ax: Axes, labels: list[str], rows: pd.DataFrame) -> None:
    ax.axvline(0, color=plots.GREY, linewidth=0.8, zorder=1)
    plots.label_rows(ax, labels, 36)
    ax.set_xlabel(_DROP_LABEL)
    # From a low accuracy a gain has almost no bound, and its interval would flatten all else.
    floor = min(-100, rows["drop"].fillna(0).min() * 1.1)
    if ax.get_xlim()[0] < floor:
        ax.set_xlim(floor, min(ax.get_xlim()[1], 105))
