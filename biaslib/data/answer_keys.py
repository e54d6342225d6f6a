"""Which option a question file's answer means, and which options are as right as that one."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from biaslib.data.cells import tidy
from biaslib.data.sheet import Sheet

LETTERS = ascii_uppercase[:10]
_LETTER, _TEXT = "a letter", "an option's text"
_POSITIONS = {"a position from 0": 0, "a position from 1": 1}
_STATED = {"answer_from_0": "a position from 0", "answer_from_1": "a position from 1"}
ANSWER_COLUMNS = ("answer", "target", "key", "correct", *_STATED)
_SAY_WHICH = "Write letters, or rename the column answer_from_0 or answer_from_1."

Readings = dict[str, str]
"""The key, by each way in which an answer can be read."""


def twins(options: Sequence[str], place: int) -> list[int]:
    """The places of the options that have this one's text. Case counts: "Aa" is not "AA"."""
    text = options[place].strip()
    return [i for i, other in enumerate(options) if other.strip() == text] if text else [place]


def without_twins(options: Sequence[str], key: int) -> tuple[str, ...]:
    """With each text at one place only, the key's if it can be, so that a text names a letter."""
    kept = (key if key in (same := twins(options, i)) else same[0] for i in range(len(options)))
    return tuple(options[i] if i == place else "" for i, place in enumerate(kept))


def read_keys(sheet: Sheet, options: Mapping[Any, Sequence[str]], by_place: bool) -> dict[Any, str]:
    """Each row's letter, "yes" or "no". `by_place` lets a number be an option's position."""
    column = sheet.require(ANSWER_COLUMNS)
    answers = sheet.texts(column).to_dict()
    stated = [way for name, way in _STATED.items() if sheet.find([name]) == column]
    ways = stated or [_LETTER, *(_POSITIONS if by_place else ()), _TEXT]
    keys: dict[Any, str] = {}
    # In JSON, 2 and "2" need not be meant alike.
    for is_text in (True, False):
        rows = [
            row for row, cell in sheet.cells[column].items() if isinstance(cell, str) == is_text
        ]
        keys |= {row: _yes_or_no(sheet, row, answers[row]) for row in rows if not options[row]}
        readings = {
            r: _readings(sheet, r, answers[r], options[r], ways) for r in rows if options[r]
        }
        if by_place:
            readings |= _settle_numbers(sheet, answers, readings)
        keys |= _by_majority(sheet, answers, readings)
    return keys


def _yes_or_no(sheet: Sheet, row: Any, written: str) -> str:
    if written.lower() not in ("yes", "no"):
        raise sheet.error(
            row, f"with no options in columns A, B, ..., the answer is yes or no, not {written!r}."
        )
    return written.lower()


def _readings(
    sheet: Sheet, row: Any, written: str, options: Sequence[str], ways: Sequence[str]
) -> Readings:
    letters = list(LETTERS[: len(options)])
    places = {}
    if (letter := re.sub(r"^\(|[).]$", "", written).upper()) in letters:
        if written.startswith("(") and _LETTER in ways:
            return {_LETTER: letter}
        places[_LETTER] = letters.index(letter)
    if written.isdecimal():
        places |= {way: int(written) - first for way, first in _POSITIONS.items()}
    matches = [i for i, option in enumerate(options) if tidy(option) == written]
    matches = matches or [i for i, o in enumerate(options) if tidy(o).lower() == written.lower()]
    if matches and matches == twins(options, matches[0]):
        places[_TEXT] = matches[0]
    found = {way: places[way] for way in ways if 0 <= places.get(way, -1) < len(options)}
    if not found:
        advice = f"Give a letter from A to {letters[-1]}" if _LETTER in ways else f"Give {ways[0]}"
        if written.isdecimal() and _LETTER in ways:
            advice += ". If these are positions, rename the column answer_from_0 or answer_from_1"
        raise sheet.error(row, f"the answer {written!r} is not one option. {advice}.")
    same = twins(options, first := next(iter(found.values())))
    return {way: letters[first if place in same else place] for way, place in found.items()}


def _settle_numbers(
    sheet: Sheet, answers: Mapping[Any, str], readings: dict[Any, Readings]
) -> dict[Any, Readings]:
    """The answers that are numbers, read in the one way that fits them all."""
    numbered = {row: own for row, own in readings.items() if answers[row].isdecimal()}
    ways = [*_POSITIONS, _TEXT]
    for row, own in numbered.items():
        if not any(way in own for way in ways):
            raise sheet.error(
                row,
                f"the answer {answers[row]!r} can only be {' or '.join(own)}, but the numbers "
                f"above it are each {' or '.join(ways)}. Write letters, or count in one way.",
            )
        ways = [way for way in ways if way in own]
    words = [own for row, own in readings.items() if row not in numbered]
    if words and _TEXT in ways and all(_TEXT in own for own in words):
        ways = [_TEXT]
    settled = {row: {way: own[way] for way in ways} for row, own in numbered.items()}
    for row, own in settled.items():
        if len(set(own.values())) > 1:
            problem = (
                f"{_meanings(answers[row], own)} It is ambiguous, and no other row settles it."
            )
            raise sheet.error(row, f"{problem} {_SAY_WHICH}")
    return settled


def _by_majority(
    sheet: Sheet, answers: Mapping[Any, str], readings: dict[Any, Readings]
) -> dict[Any, str]:
    """Where an answer is one option's letter and another's text, most rows' way decides."""
    fits = Counter(way for own in readings.values() for way in own)
    keys = {}
    for row, own in readings.items():
        way, *tied = (way for way in own if fits[way] == max(fits[other] for other in own))
        keys[row] = own[way]
        if len(set(own.values())) == 1:
            continue
        problem = _meanings(answers[row], own)
        if tied:
            raise sheet.error(row, f"{problem} Write the letter, in brackets.")
        if way == _TEXT or fits[way] < len(readings):
            advice = f"Like most, it is read as {way}. To be sure, write a letter in brackets."
            warnings.warn(str(sheet.error(row, f"{problem} {advice}")), stacklevel=2)
    return keys


def _meanings(written: str, readings: Readings) -> str:
    meanings = " and ".join(f"({key}) as {way}" for way, key in readings.items())
    return f"the answer {written!r} is {meanings}."
