"""Names and models' texts, in lines that fit a figure."""

import re
import textwrap
from functools import cache

import matplotlib as mpl
from matplotlib import font_manager


def wrap(label: str, width: int = 32) -> str:
    """A long `label` in lines of this `width`, so that it leaves room for the plot."""
    # matplotlib leaves out of a legend whatever starts with "_", which only "_nolegend_" asks for.
    text = re.sub("^_(?!nolegend_$)", " _", str(label))
    sides = re.split(" (?=vs |− )", text)
    is_split = len(text) > width >= max(map(len, sides))
    return "\n".join(sides) if is_split else textwrap.fill(text, width)


def legible(text: str, width: int) -> str:
    """A model's `text` in lines of this `width`, with a box for a character that the font lacks."""
    known = _characters(tuple(mpl.rcParams["font.family"]))
    return textwrap.fill(
        "".join(c if ord(c) in known else "□" for c in " ".join(text.split())), width
    )


@cache
def _characters(families: tuple[str, ...]) -> set[int]:
    files = (font_manager.findfont(font_manager.FontProperties([one])) for one in families)
    return {code for file in files for code in font_manager.get_font(file).get_charmap()}
