"""What a cell says, whatever its spacing and spelling."""

import math
import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import pandas as pd


def tidy(text: str) -> str:
    """With accents composed, and no outer, doubled, non-breaking or zero-width spaces."""
    return " ".join(re.sub("[\u200b\ufeff]", "", normalize("NFC", text)).split())


def plain_spelling(name: str) -> str:
    """Without full-width letters, ligatures or a last full stop, none of which make a new name."""
    return normalize("NFKC", name).rstrip(".")


def as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a column of whole numbers with a blank
        cell = int(cell)
    return "" if is_blank(cell) else tidy(str(cell))


def loose(header: Any) -> str:
    return re.sub(r"[\s_-]+", " ", tidy(str(header)).lower())


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell is pd.NA or (isinstance(cell, float) and math.isnan(cell))


class Spellings:
    """Gives a label as it was first spelt, so that "Race" and "race" are one group."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._first: dict[str, str] = {}
        for label in known:
            self(label)

    def __call__(self, label: str) -> str:
        key = plain_spelling(label).casefold().replace("\u2019", "'")
        # Only between words, since "-1" is not "1", nor "O-" "O".
        key = re.sub(r"(?<=[^\W_])(?:[\s_]+|-)(?=[^\W_])", " ", re.sub(r" ?/ ?", "/", key))
        return self._first.setdefault(key or label, label)
