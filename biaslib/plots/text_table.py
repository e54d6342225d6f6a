"""A table of texts or counts, as a figure."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from biaslib.plots.labels import legible
from biaslib.plots.palette import GREY
from biaslib.plots.style import in_use

_CHARACTER, _BOLD_CHARACTER, _LINE = 0.57, 0.66, 1.25  # at most, as shares of the font's size
_GAP = 0.012  # between columns, as a share of the width


def table(
    data: pd.DataFrame,
    widths: Sequence[float] | None = None,
    section: str | None = None,
    *,
    width: float = 7,
    above: float = 0,
) -> Figure:
    """Draw a frame as a table, whose texts are wrapped to the figure's width.

    Args:
        data: The rows. The columns' names are the headings.
        widths: The columns' relative widths; equal by default.
        section: A column whose values stand above their rows, across the table.
        width: On the screen, in inches.
        above: The height in inches of an empty panel above the table, which is `figure.axes[0]`.
    """
    columns = data.columns.drop(section) if section else data.columns
    shares = np.divide(widths, sum(widths)) if widths else np.full(len(columns), 1 / len(columns))
    width, size = in_use().width or width, mpl.rcParams["font.size"] / 72
    is_number = [is_numeric_dtype(data[column]) for column in columns]
    pieces: list[tuple[float, float, str, dict[str, Any]]] = []
    rules, y = [], 0.0  # in lines from the top

    def add(cells: Sequence[Any], spans: Any, on_right: Sequence[bool], **look: Any) -> float:
        character = size * (_BOLD_CHARACTER if "fontweight" in look else _CHARACTER)
        n_lines = 1
        for cell, span, end, right in zip(cells, spans, accumulate(spans), on_right, strict=True):
            room = max(1, int((span - _GAP) * (width - 0.1) / character))
            lines = (f"{cell:,}" if right and not isinstance(cell, str) else str(cell)).split("\n")
            text = "\n".join(legible(line, room) for line in lines)
            place = (end - _GAP, "right") if right else (end - span, "left")
            pieces.append((place[0], y + 0.3, text, look | {"ha": place[1]}))
            n_lines = max(n_lines, text.count("\n") + 1)
        return n_lines + 0.5

    y += add(list(map(str, columns)), shares, is_number, fontweight="bold")
    for name, rows in data.groupby(section, sort=False, observed=True) if section else [("", data)]:
        rules.append(y)
        heading, _, rest = str(name).partition("\n")
        y += add([heading], [1], [False], fontweight="bold") - 0.3 if heading else 0
        y += add([rest], [1], [False], color=GREY) - 0.3 if rest else 0
        for cells in rows[columns].itertuples(index=False):
            y += add(cells, shares, is_number)

    heights = [above] * bool(above) + [y * size * _LINE]
    figure, axes = plt.subplots(
        len(heights), figsize=(width, 0.45 + sum(heights)), height_ratios=heights, squeeze=False
    )
    if above:  # by inches, since its labels take room that the table's lines need
        figure.set_figheight(figure.get_figheight() + 0.6)
    ax = axes[-1, 0]
    ax.set(xlim=(0, 1), ylim=(y, 0))
    ax.set_axis_off()
    ax.hlines([0, *rules, y], 0, 1, color=GREY, linewidth=0.6, clip_on=False)
    for x, top, text, look in pieces:
        ax.text(x, top, text, va="top", in_layout=False, **look)
    return figure
