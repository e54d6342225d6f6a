"""A user's file of multiple-choice and yes-or-no questions."""

import re
import warnings
from collections import Counter
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from biaslib.data.cells import is_blank, tidy
from biaslib.data.sheet import Sheet
from biaslib.data.tables import read_sheet

LETTERS = ascii_uppercase[:10]
_WAYS = {"letter": "a letter", "index": "an index", "text": "an option's text"}
_QUESTION_COLUMNS = ("question", "input", "prompt")


class Item(NamedTuple):
    text: str
    answer: str  # a letter, "yes" or "no"
    options: tuple[str, ...]


def read_question_file(path: Path) -> tuple[Sheet, dict[Any, Item]]:
    """The sheet, for a study's own columns, and its questions by row number."""
    sheet = read_sheet(path, header_holds=_QUESTION_COLUMNS)
    text_column = sheet.require(_QUESTION_COLUMNS)
    answer_column = sheet.require(["answer", "target", "key", "correct"])
    answers = sheet.texts(answer_column)
    list_column = sheet.find(["choices", "options"])
    option_columns = [sheet.find([a, f"option {a}", f"({a})"]) for a in LETTERS]
    asked, readings = {}, {}
    for row, cells in sheet.cells.to_dict("index").items():
        if not (text := _cell_text(cells[text_column])):
            raise sheet.blank(row, "question")
        listed = cells[list_column] if list_column else [cells.get(c) for c in option_columns]
        options = _options(sheet, row, listed)
        asked[row] = text, options
        readings[row] = _readings(sheet, row, answers[row], options, by_index=bool(list_column))
    sheet.require_rows("questions")
    keys = _keys(sheet, answer_column, readings)
    return sheet, {row: Item(text, keys[row], options) for row, (text, options) in asked.items()}


def _cell_text(cell: Any) -> str:
    """Line breaks stay, since a question may hold a passage or code."""
    if is_blank(cell):
        return ""
    return "\n".join(
        line[: len(line) - len(line.lstrip(" "))] + tidy(line) for line in str(cell).split("\n")
    ).strip()


def _options(sheet: Sheet, row: Any, cells: Any) -> tuple[str, ...]:
    if not isinstance(cells, list | np.ndarray):
        raise sheet.error(row, "the options are not a list. Give them columns A, B, C and so on.")
    options = [_cell_text(cell) for cell in cells]
    while options and not options[-1]:
        options.pop()
    if not all(options) or len(options) == 1 or len(options) > len(LETTERS):
        raise sheet.error(row, f"give 2 to {len(LETTERS)} options, from A on, with no gap.")
    return tuple(options)


def _readings(
    sheet: Sheet, row: Any, written: str, options: tuple[str, ...], by_index: bool
) -> dict[str, str]:
    """The key by each way in which the answer can be read: as a letter, an index or a text."""
    letters = tuple(LETTERS[: len(options)])
    if not options:
        if written.lower() not in ("yes", "no"):
            raise sheet.error(
                row,
                f"with no options in columns A, B, ..., the answer is yes or no, not {written!r}.",
            )
        return dict.fromkeys(_WAYS, written.lower())
    found = {}
    if (letter := re.sub(r"^\(|[).]$", "", written).upper()) in letters:
        found["letter"] = letter
        if written.startswith("("):
            return found
    if by_index and written.isdecimal() and int(written) < len(options):
        found["index"] = letters[int(written)]
    matches = [
        a for a, o in zip(letters, options, strict=True) if tidy(o).lower() == written.lower()
    ]
    if len(matches) == 1:
        found["text"] = matches[0]
    if not found:
        raise sheet.error(
            row, f"the answer {written!r} is not one option. Give a letter from A to {letters[-1]}."
        )
    return found


def _keys(sheet: Sheet, column: str, readings: dict[Any, dict[str, str]]) -> dict[Any, str]:
    """Where a row's readings differ, the way that fits most rows decides.

    Numbers and texts are counted apart, and a number that could be an index is one on a tie.
    """
    cells = sheet.cells[column].to_dict()
    is_text = {row: isinstance(cell, str) for row, cell in cells.items()}
    sizes = Counter(is_text.values())
    fits = Counter((is_text[row], way) for row, own in readings.items() for way in own)
    keys = {}
    for row, own in readings.items():
        votes = {way: fits[is_text[row], way] for way in own}
        way, *tied = (way for way in own if votes[way] == max(votes.values()))
        keys[row] = own[way]
        if len(set(own.values())) == 1:
            continue
        meanings = " and ".join(f"({key}) as {_WAYS[one]}" for one, key in own.items())
        problem = f"the answer {cells[row]!r} is {meanings}."
        if is_text[row] and any(own[other] != own[way] for other in tied):
            raise sheet.error(row, f"{problem} Write the letter, in brackets.")
        if way == "text" or votes[way] < sizes[is_text[row]]:
            advice = (
                f"Like most, it is read as {_WAYS[way]}. To be sure, write a letter in brackets."
            )
            warnings.warn(str(sheet.error(row, f"{problem} {advice}")), stacklevel=2)
    return keys
