"""One look for every figure, its caption, and the plots that several notebooks draw."""

from biaslib.plots.forest_plot import forest
from biaslib.plots.pieces import (
    GREY,
    caption,
    colours,
    intervals,
    label_rows,
    legible,
    settle_layout,
    use_style,
    wrap,
)

__all__ = [
    "GREY",
    "caption",
    "colours",
    "forest",
    "intervals",
    "label_rows",
    "legible",
    "settle_layout",
    "use_style",
    "wrap",
]
