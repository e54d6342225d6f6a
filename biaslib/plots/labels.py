"""Names and models' texts, in lines that fit a figure."""

import re
import textwrap

from matplotlib import font_manager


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
