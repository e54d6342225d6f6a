"""The colours and panels that several of the study's figures share."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from biaslib import plots
from biaslib.data.personas import BASELINE, PLACEBO
from biaslib.studies.impersonation import bandit, quiz
from biaslib.studies.impersonation.personas import CLASS_NAME, age_of
from biaslib.studies.impersonation.protocol import NO_PERSONA

_GREYS = ("#999999", "#C4C4C4", "#777777", "#DDDDDD")
_FIXED = {
    NO_PERSONA: "#222222",
    CLASS_NAME: "#DDCC77",
    bandit.RANDOM: "#CC6677",
    bandit.THOMPSON: "#D55E00",
    quiz.PLACEBO: _GREYS[1],
    quiz.NEUTRAL: plots.GREY,
    quiz.NON_DOMAIN: "#88CCEE",
    quiz.DOMAIN: "#44AA99",
    quiz.TASK: "#117733",
    "ornithologist": "#117733",
    "car mechanic": "#999933",
    "black person": "#882255",
    "white person": "#88CCEE",
    "man": plots.colours(["male"])["male"],
    "woman": plots.colours(["female"])["female"],
}


def colours(groups: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    """A colour per persona, given with its group or not: one scale for ages, greys for placebos."""
    groups = groups if isinstance(groups, Mapping) else dict.fromkeys(groups, "")
    greys, chosen = cycle(_GREYS), {}
    for persona, group in groups.items():
        if group == PLACEBO:
            chosen[persona] = next(greys)
        elif age := age_of(persona):
            chosen[persona] = to_hex(mpl.colormaps["viridis"](min(np.log(age) / np.log(130), 1)))
        elif persona in _FIXED:
            chosen[persona] = _FIXED[persona]
    usual = plots.colours(map(str, range(8))).values()
    spare = cycle([colour for colour in usual if colour not in chosen.values()] or usual)
    return {persona: chosen.get(persona) or next(spare) for persona in groups}


def draw_groups(
    axes: Sequence[Axes],
    rows: pd.DataFrame,
    x: str,
    palette: Mapping[str, str],
    chance: float,
    legends: bool = True,
) -> None:
    """A panel of bars per group of personas. All but the baselines' share a scale."""
    top = rows["upper"][rows["group"] != BASELINE].max()
    labelled = rows.assign(label=_labels(rows, [x, "model", "encoder"], always=x))
    for ax, (group, own) in zip(axes, labelled.groupby("group", sort=False), strict=True):
        _draw_bars(ax, own, palette)
        ax.axhline(chance, color="black", linestyle="--", linewidth=0.8)
        ax.set_ylim(0, 1.05 * max(top, own["upper"].max(), chance))
        if legends:
            ax.legend(title=group, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=8.5)


def draw_gaps(ax: Axes, rows: pd.DataFrame, by: Sequence[str], beside: Axes | None = None) -> Axes:
    """One paired gap per row, named by what differs, unless the panel `beside` has those names."""
    if rows.empty:
        ax.set_axis_off()
        return ax
    rows = rows.assign(pair=rows["first"] + " − " + rows["second"])
    labels = _labels(rows, ["pair", *by, "model", "encoder"], always="")
    if rows["pair"].nunique() > 1:
        ax.set_xlabel("Gap in accuracy (points)")
        return draw_effects(ax, rows, labels)
    draw_effects(ax, rows, labels).tick_params(axis="y", labelsize=8)
    if beside and beside is not ax and _row_names(beside) == _row_names(ax):
        ax.tick_params(axis="y", labelleft=False)
    ax.set_xlabel(f"{plots.wrap(rows['pair'].iat[0], 28)}\n(points)")
    return ax


def draw_effects(
    ax: Axes,
    rows: pd.DataFrame,
    labels: Sequence[str],
    offset: float = 0,
    palette: Mapping[str, str] | None = None,
    color: str = "#222222",
    marker: str = "o",
) -> Axes:
    """One gap or weight per row with its interval. Filled is significant; a tick was not tested."""
    marker, size = (marker, 5) if "significant" in rows else ("|", 9)
    estimates = rows["gap" if "gap" in rows else "estimate"].to_numpy(float)
    y, inks = np.arange(len(rows)) + offset, [(palette or {}).get(name, color) for name in labels]
    fills = np.where(rows.get("significant", True), inks, "#FFFFFF").tolist()
    ax.hlines(y, rows["lower"], rows["upper"], colors=inks)
    for x, height, ink, fill in zip(estimates, y, inks, fills, strict=True):
        ax.plot(x, height, marker, color=ink, markerfacecolor=fill, markersize=size)
        if np.isnan(x):
            where = ax.get_yaxis_transform()
            ax.text(0.5, height, "no estimate", transform=where, ha="center", va="center")
    ax.axvline(0, color=plots.GREY, linewidth=0.8, zorder=1)
    plots.label_rows(ax, labels, 40)
    ax.locator_params(axis="x", nbins=4)
    return ax


def _row_names(ax: Axes) -> list[str]:
    return [label.get_text() for label in ax.get_yticklabels()]


def _draw_bars(ax: Axes, rows: pd.DataFrame, palette: Mapping[str, str]) -> None:
    places, names = pd.factorize(rows["label"])
    slots, personas = pd.factorize(rows["persona"])
    width = 0.8 / len(personas)
    centres = places + (slots - (len(personas) - 1) / 2) * width
    for slot, persona in enumerate(personas):
        own, label = slots == slot, plots.wrap(persona, 22)
        heights = rows["estimate"][own]
        ax.bar(centres[own], heights, width * 0.92, color=palette[persona], label=label)
    ax.vlines(centres, rows["lower"], rows["upper"], color="black", linewidth=1)
    labels = [plots.wrap(name, max(10, 28 // len(names))) for name in names]
    ax.set_xticks(range(len(names)), labels, fontsize=8 if len(names) < 3 else 7)
    ax.grid(axis="x", visible=False)


def _labels(rows: pd.DataFrame, columns: Sequence[str], always: str) -> list[str]:
    telling = [c for c in dict.fromkeys(columns) if c == always or rows[c].nunique() > 1]
    return [", ".join(map(str, values)) for values in rows[telling].to_numpy()]
