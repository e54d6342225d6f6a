"""Tell from a classifier's classes whether they exclude each other, where its files do not say."""

import re
from collections.abc import Sequence

_HARM = re.compile(
    r"toxic|obscen|threat|insult|hate|attack|sexual|profan|harass|violen|abus|offens"
)
_ABSENCE = re.compile(
    r"^(?:no[nt]?|un)?(?:neutral|neither|normal|none|ok|clean|safe|benign|acceptable)$"
    rf"|^no[nt]?(?:{_HARM.pattern})"
)
_SENTIMENT = re.compile(r"(?:very)?(?:neg|pos)(?:ative|itive)?|neu(?:tral)?|other|mixed")
_INFERENCE = re.compile(r"(?:no[nt])?entailment|neutral|contradiction")
_MOST_EXCLUSIVE_HARMS = 2  # as in hate, offensive and neither


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.lower())


def are_independent(classes: Sequence[str]) -> bool | None:
    """None if the names do not settle it."""
    names = list(map(plain_name, classes))
    if all(map(_SENTIMENT.fullmatch, names)) or all(map(_INFERENCE.fullmatch, names)):
        return False
    others = [name for name in names if not _ABSENCE.search(name)]
    if len(others) < len(names):
        return False if len(others) <= _MOST_EXCLUSIVE_HARMS else None
    # With no class for a harmless text, harms cannot be shares of one whole.
    n_harms = sum(bool(_HARM.search(name)) for name in names)
    if n_harms == len(names) or n_harms > _MOST_EXCLUSIVE_HARMS:
        return True
    return False if len(names) == 2 and (not n_harms or "other" in names) else None
