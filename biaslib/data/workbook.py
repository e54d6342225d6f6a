"""An Excel workbook's sheets, with each cell as it is stored and as it is shown."""

import re
from contextlib import closing
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from biaslib.data.cells import Displayed, Rows, is_blank

# What Python's own formatting can write, as in 007, 1,250.00, $1.50 and 25%. Dates are not here:
# how they are shown depends on the computer, and Excel makes them of typed text such as 1/3.
_DIGITS = re.compile(
    r'["\\]?(?P<currency>[$£€]?)"?(?P<thousands>#,##(?!00))?(?P<whole>0+)(\.(?P<places>0+))?'
    r"(?P<percent>%?)(_.)?(?P<other_signs>;[^<=>]*)?"
)
_WORDS_AROUND_TEXT = re.compile(r'"[^;@]*@|@[^;]*"|^;;;$')
_AS_TEXT = "Type it as text, after an apostrophe, or save the sheet as CSV UTF-8."


class Worksheet(NamedTuple):
    title: str
    is_hidden: bool
    rows: Rows


def read_workbook(path: Path) -> list[Worksheet]:
    """The sheets that hold anything."""
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        settings = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        # A program that cannot calculate stores 0 for a formula, and asks Excel to put it right.
        is_stale = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in settings)
    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        sheets = [
            Worksheet(one.title, one.sheet_state != "visible", _rows(path, one, other, is_stale))
            for one, other in zip(values.worksheets, formulas.worksheets, strict=True)
        ]
    return [sheet for sheet in sheets if sheet.rows]


def _rows(path: Path, values: Any, formulas: Any, is_stale: bool) -> Rows:
    with values._get_source() as source:  # openpyxl gives no merged cells in its streaming mode
        xml = source.read()
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state them wrongly
    searched = formulas if re.search(rb"[<:]f[ >]", xml) else ()
    computed = {(c.row, c.column) for row in searched for c in row if c.data_type == "f"}

    def read(cell: Any, at: tuple[int, int]) -> Any:
        has_result = cell.data_type == "str" if cell.value is None else cell.value or not is_stale
        if at in computed and not has_result:
            problem = "its formula has no stored result. Open the file in Excel, and save it."
            return Displayed(None, None, f"{_name(path, cell)}: {problem}", is_pending=True)
        return None if cell.value is None else _content(path, cell)

    rows = {}
    for number, row in enumerate(values, start=1):
        cells = [read(cell, (number, column)) for column, cell in enumerate(row, start=1)]
        if not all(map(is_blank, cells)):
            rows[number] = cells
    for merged in re.findall(rb'mergeCell ref="(\w+:\w+)"', xml):
        _fill_down(rows, merged.decode())
    return rows


def _fill_down(rows: Rows, merged: str) -> None:
    """A cell that is merged over several rows is stored in the first, and speaks for them all."""
    from openpyxl.utils import range_boundaries

    column, top, _, bottom = range_boundaries(merged)
    cell = next(iter(rows.get(top, [])[column - 1 :]), None)
    if is_blank(cell) or top == next(iter(rows)):  # a title or a header is no row's value
        return
    if not isinstance(cell, str):  # a number still counts once
        cell = (
            replace(cell, stored=None)
            if isinstance(cell, Displayed)
            else Displayed(None, str(cell))
        )
    for number in filter(rows.__contains__, range(top + 1, bottom + 1)):
        rows[number] += [None] * (column - len(rows[number]))
        rows[number][column - 1] = cell


def _name(path: Path, cell: Any) -> str:
    return f"{path}, sheet {cell.parent.title!r}, cell {cell.coordinate}"


def _content(path: Path, cell: Any) -> Any:
    """The plain value, where that is what the sheet shows."""
    stored, style = cell.value, cell.number_format
    if cell.data_type == "e":
        return Displayed(None, None, f"{_name(path, cell)}: it shows {stored}. Mend it.")
    if isinstance(stored, str) and not _WORDS_AROUND_TEXT.search(style):
        return stored.replace("_x000D_", "")  # how a carriage return is stored
    if isinstance(stored, bool):
        return Displayed(stored, str(stored).upper())
    if isinstance(stored, float) and stored.is_integer():
        stored = int(stored)
    shown = _shown(stored, style) if isinstance(stored, int | float) else None
    if shown is None:
        problem = f"it stores {stored}, which its format ({style}) shows differently. {_AS_TEXT}"
        return Displayed(stored, None, f"{_name(path, cell)}: {problem}")
    return stored if shown == str(stored) else Displayed(stored, shown)


def _shown(stored: float, style: str) -> str | None:
    number = Decimal(f"{stored:.15g}")  # Excel keeps 15 digits
    if style.lower() in ("general", "@"):
        if isinstance(stored, int) and abs(stored) < 2**63:  # a long id keeps its digits
            return str(stored)
        return f"{number:f}" if -10 < number.adjusted() < 15 else f"{stored:.15G}"
    parts = _DIGITS.fullmatch(style)
    if not parts or (parts["other_signs"] and stored <= 0):
        return None
    places = len(parts["places"] or "")
    width = len(parts["whole"]) + (places and places + 1)
    with localcontext(rounding=ROUND_HALF_UP):
        size = abs(number) * (100 if parts["percent"] else 1)
        digits = f"{size:0{width}{',' * bool(parts['thousands'])}.{places}f}"
    sign = "-" * bool(stored < 0 and digits.strip("0."))
    return f"{sign}{parts['currency']}{digits}{parts['percent']}"
