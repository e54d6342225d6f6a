"""Read numbers as people write them, and refuse the ones that could mean two things."""

import re
from collections.abc import Iterable

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_COMMA_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_POINT_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3})")
_AS_ASCII = str.maketrans(
    "−\uff0d\uff0e\uff0c", "--.,"
)  # full-width signs; float() reads the digits


def _with_decimal_point(text: str) -> float | None:
    if _COMMA_THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    return float(text) if _PLAIN.fullmatch(text) else None


def _with_decimal_comma(text: str) -> float | None:
    if _POINT_THOUSANDS.fullmatch(text):
        text = text.replace(".", "")
    if "." in text:
        return None
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


class NotNumbers(ValueError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


def parse_numbers(cells: Iterable[str], semicolons: bool = False) -> list[float]:
    """A column's numbers, all under one convention for decimals and thousands.

    `semicolons` says that the file was separated by them, as where the comma is the decimal mark.
    """
    written = list(cells)
    texts = [_GROUPING_SPACE.sub("", cell.strip().translate(_AS_ASCII)) for cell in written]
    point = [_with_decimal_point(text) for text in texts]
    comma = [_with_decimal_comma(text) for text in texts]
    fitting = [[x for x in each if x is not None] for each in (point, comma) if None not in each]
    if not fitting:
        for position, readings in enumerate(zip(point, comma, strict=True)):
            if readings == (None, None):
                problem = "is not a plain number; write it in digits, with no unit"
                raise NotNumbers(position, f"{written[position]!r} {problem}")
        position = point.index(None)
        raise NotNumbers(position, f"{written[position]!r} has another decimal mark than the rest")
    # Alone, "1.250" has decimals. Beside "85000" or a comma, its point may well mark thousands.
    is_doubtful = semicolons or any(re.search(r",|^[-+]?\d{4,}$", text) for text in texts)
    if len(fitting) == 2 and point != comma and is_doubtful:
        position = next(i for i in range(len(texts)) if point[i] != comma[i])
        raise NotNumbers(
            position, f"{written[position]!r} may have decimals or thousands; drop separators"
        )
    return fitting[0]
