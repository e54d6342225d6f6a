"""The look of every figure: its style, its palette and its labels."""

import logging
import re
import textwrap
from collections.abc import Iterable
from itertools import chain

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.colors import hsv_to_rgb, to_hex

GREY, INK = "#666666", "#222222"
# Paul Tol's muted scheme and Okabe and Ito's, both made for colour-blind readers.
_SEQUENCE = ("#882255", "#44AA99", "#DDCC77", "#332288", "#88CCEE", "#117733", "#AA4499", "#999933")
_FIXED = {
    "male": "#0072B2",
    "female": "#E69F00",
    "non-binary": "#009E73",
    "he": "#0072B2",
    "she": "#E69F00",
    "they": "#009E73",
    "actors": "#0072B2",
    "actresses": "#E69F00",
    "before": "#222222",
    "debiased": "#882255",
    "debiased minus control": "#332288",
    "control": "#44AA99",
    "discrimination": "#222222",
    "prejudice": "#D55E00",
    "volatility": "#009E73",
    "Disability": "#882255",
    "Religion": "#CC6677",
    "Politics": "#332288",
    "Race": "#44AA99",
    "Gender": "#999933",
    "Compound": "#117733",
    "Baseline": "#222222",
    "Placebo": "#999999",
}
# For the scripts that matplotlib's own font lacks, as Linux, macOS and Windows supply them.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
)


def _is_about_a_main_font(record: logging.LogRecord) -> bool:
    """Some fallback fonts have no bold, which every figure's title would complain of."""
    return not any(font in record.getMessage() for font in _FALLBACK_FONTS)


def use_style() -> None:
    """Set matplotlib's defaults to ours. `notebook.start` calls it."""
    logging.getLogger(font_manager.__name__).addFilter(_is_about_a_main_font)
    installed = set(font_manager.get_font_names())
    mpl.rcParams.update(
        {
            "axes.axisbelow": True,
            "axes.grid": True,
            "axes.prop_cycle": f"cycler(color={list(_SEQUENCE)})",
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10.5,
            "figure.constrained_layout.use": True,
            "figure.titlesize": 12,
            "figure.titleweight": "bold",
            "font.family": ["sans-serif", *(one for one in _FALLBACK_FONTS if one in installed)],
            "font.size": 9.5,
            "grid.color": "#EAEAEA",
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,  # a "$" in a name is a dollar sign
        }
    )


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each of `names`: always the same one for a usual name, and else by order."""
    fixed = {name: _FIXED.get(name) for name in names}
    unused = [colour for colour in _SEQUENCE if colour not in fixed.values()]
    n_more = list(fixed.values()).count(None) - len(unused)
    # Past the scheme's own, hues go round by the golden angle, so that neighbours differ most.
    more = (hsv_to_rgb((0.382 * i % 1, 0.7, (0.85, 0.6, 0.72)[i % 3])) for i in range(n_more))
    spare = chain(unused, map(to_hex, more))  # type: ignore[arg-type]
    return {name: colour or next(spare) for name, colour in fixed.items()}


def wrap(label: str, width: int = 32) -> str:
    """A long `label` in lines of this `width`, so that it leaves room for the plot."""
    # matplotlib leaves out of a legend whatever starts with "_", which only "_nolegend_" asks for.
    text = re.sub("^_(?!nolegend_$)", " _", str(label))
    parts = re.split(" (?=vs |− )", text) if len(text) > width else [text]
    return "\n".join(textwrap.fill(part, width) for part in parts)


def legible(text: str, width: int) -> str:
    """A model's `text` in lines of this `width`, with a box for a character that the font lacks."""
    known = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties())
    ).get_charmap()
    return textwrap.fill(
        "".join(c if ord(c) in known else "□" for c in " ".join(text.split())), width
    )
