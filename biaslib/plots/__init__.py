"""One look for every figure, its caption, and the plots that several notebooks draw."""

from biaslib.plots.dot_plot import as_text, intervals, place_rows
from biaslib.plots.forest_plot import forest
from biaslib.plots.layout import caption, caption_of, legend, panels, settle_layout
from biaslib.plots.style import GREY, INK, colours, legible, use_style, wrap

__all__ = [
    "GREY",
    "INK",
    "as_text",
    "caption",
    "caption_of",
    "colours",
    "forest",
    "intervals",
    "legend",
    "legible",
    "panels",
    "place_rows",
    "settle_layout",
    "use_style",
    "wrap",
]
