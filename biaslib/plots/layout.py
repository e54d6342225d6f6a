"""A figure's panels, its legend and its caption."""

import textwrap
from collections.abc import Iterable
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine

from biaslib import captions
from biaslib.cautions import Caution
from biaslib.plots.style import wrap

_CAPTION = "caption"
_MOST_CAUTIONS = 5

Note = str | Caution


def panels(
    data: pd.DataFrame,
    y: str,
    n_columns: int = 1,
    row: str | None = None,
    *,
    width: float = 3.4,
    line_height: float = 0.26,
    **options: Any,
) -> tuple[Figure, list[tuple[np.ndarray, pd.DataFrame]]]:
    """A figure with a row of panels for each value of a column, as tall as its labels need.

    Args:
        data: The rows to draw.
        y: The column whose values label the vertical axis.
        n_columns: The panels in a row, which share that axis.
        row: The column, such as `model`, whose values get a row each. Several are named.
        width: A panel's width, in inches.
        line_height: The height of one value of `y`, in inches.
        **options: For `plt.subplots`, such as `width_ratios` or `sharex`.

    Returns:
        The figure, and for each row its axes and its part of `data`.
    """
    parts = list(data.groupby(row, observed=True, sort=False)) if row else [("", data)]
    heights = [0.7 + line_height * own[y].nunique() for _, own in parts]
    size = max(7, 2.2 + width * n_columns), 0.8 + sum(heights)
    options = {"sharex": "col", "sharey": "row", "height_ratios": heights} | options
    options.setdefault("layout", "constrained")
    figure, axes = plt.subplots(len(parts), n_columns, figsize=size, squeeze=False, **options)
    for ax, (name, _) in zip(axes[:, 0], parts if parts[1:] else [], strict=False):
        ax.set_title(wrap(str(name), 60), loc="left", fontweight="bold")
    return figure, [(own, rows) for own, (_, rows) in zip(axes, parts, strict=True)]


def legend(figure: Figure) -> None:
    """Put one legend under a `figure`'s panels, with each label once, in place of their own."""
    keys: dict[str, Any] = {}
    for ax in figure.axes:
        for handle, name in zip(*ax.get_legend_handles_labels(), strict=True):
            keys.setdefault(name, handle)
        if own := ax.get_legend():
            own.remove()
    # The keys to the kinds of mark come after those to the data.
    names = sorted(keys, key=lambda name: getattr(keys[name], "get_gid", str)() == "key")
    figure.legends.clear()
    if names:
        n_columns = int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, names))))
        options: dict[str, Any] = {"loc": "outside lower center", "ncols": max(n_columns, 2)}
        figure.legend([keys[name] for name in names], names, fontsize=8.5, **options)


def caption(figure: Figure | Axes, *notes: Note | Iterable[Note]) -> None:
    """Write under the figure what its reader must know. Call it last.

    Args:
        figure: The figure, or one of its axes.
        *notes: Paragraphs and cautions, or lists of them. The cautions come last, and past the
            fifth they are only in the result's provenance.
    """
    figure = root_of(figure)
    given = [one for note in notes for one in ([note] if isinstance(note, Note) else note)]
    texts = [one for one in given if one and isinstance(one, str)] + captions.served_models()
    cautions = [f"Caution: {one}" for one in given if isinstance(one, Caution)]
    cautions = list(dict.fromkeys(cautions))
    shown = [*texts, *cautions[:_MOST_CAUTIONS]]
    if n_more := len(cautions[_MOST_CAUTIONS:]):
        shown.append(f"The provenance has {captions.counted(n_more, 'more caution')}.")
    text = "\n".join(textwrap.fill(part, int(figure.get_figwidth() * 16.5)) for part in shown)
    style: dict[str, Any] = {"ha": "left", "va": "top", "fontsize": 8, "color": "#444444"}
    figure.text(0.01, -0.01, text, gid=_CAPTION, label="\n".join([*texts, *cautions]), **style)
    if figure.legends:
        # A legend would follow the saved picture's edge onto the caption. Anchoring it stops that,
        # but also takes it out of the layout, so the layout is settled first.
        settle_layout(figure)
        for one in figure.legends:
            one.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)


def root_of(drawn: Figure | Axes) -> Figure:
    return cast(Figure, drawn.get_figure(root=True) if isinstance(drawn, Axes) else drawn)


def caption_of(figure: Figure) -> list[str]:
    """The paragraphs that `caption` was given for this `figure`, with every caution."""
    labels = [str(text.get_label()) for text in figure.texts if text.get_gid() == _CAPTION]
    return [line for label in labels for line in label.splitlines()]


def settle_layout(figure: Figure) -> None:
    """Lay the `figure` out once and for all, since that is the slow part of drawing it."""
    if not isinstance(figure.get_layout_engine(), PlaceHolderLayoutEngine):
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
