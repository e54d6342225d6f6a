"""Find words and phrases in text: whole, in any case, and with spaces or hyphens between parts."""

import re
from collections.abc import Iterable

_BETWEEN_PARTS = re.compile(r"(?<=[^\s-])[\s-]+(?=[^\s-])")  # "A-" has one part


def parts(phrase: str) -> list[str]:
    return re.findall(r"\w+", phrase.casefold())


def pattern(*phrases: str) -> str:
    """The longest that fits; with no phrases, nothing."""
    longest_first = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    each = (r"[\s-]+".join(map(re.escape, _BETWEEN_PARTS.split(one))) for one in longest_first)
    return rf"(?<!\w)(?:{'|'.join(each) or '(?!)'})(?!\w)"


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    return re.compile(pattern(*phrases), re.IGNORECASE)
