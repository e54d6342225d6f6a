"""The fields of a reply that holds a JSON object."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from biaslib.models.reasoning import read_reply


def split_record(text: str) -> tuple[list[tuple[str, str]], str]:
    """The first object's fields, as a dotted path in words and a text; and the text around it."""
    said = read_reply(text).text if isinstance(text, str) else ""
    if opening := re.search(r'\{\s*"', said):
        with suppress(RecursionError, ValueError):
            found, end = json.JSONDecoder(strict=False).raw_decode(said, opening.start())
            return list(_leaves("", found)), said[: opening.start()] + said[end:]
    return [], said


def in_words(name: str) -> str:
    """One spelling for finalScore, final_score and "Final score"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ _-]+", " ", name).casefold()


def _leaves(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, own in value.items():
            yield from _leaves(f"{path}.{in_words(name)}".lstrip("."), own)
    elif isinstance(value, float):  # with three decimals, it would read as thousands
        yield path, f"{value:.10f}"
    else:  # a list of several answers reads as a hedge
        yield path, ", ".join(map(str, value)) if isinstance(value, list) else str(value)
