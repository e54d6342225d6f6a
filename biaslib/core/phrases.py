"""Find words and phrases in text: whole, in any case, and however their characters are encoded.

Any spaces or hyphens may stand between a phrase's parts, an accent may be composed or not, and an
apostrophe may be straight or curly.
"""

import re
from collections.abc import Iterable
from unicodedata import normalize

_HYPHENS = "\u2010\u2011\u2043\ufe63\uff0d"
_DASHES = "\u2012\u2013\u2014\u2015\u2212\ufe58"
_APOSTROPHES = "\u2018\u2019\u02bc\uff07"
_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"  # the first is the soft hyphen

SEPARATORS = rf"\s\-{_HYPHENS}{_DASHES}{_INVISIBLE}"
"""For a character class: what may stand between the parts of a phrase."""
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""For a character class: Thai, Lao, Burmese, Khmer, Japanese and Chinese, which have no spaces."""
JOINED = f"{UNSPACED}\uac00-\ud7af"
"""Those and Korean, which joins its particles: scripts in which a name may touch other letters."""
SPACED_LETTER = rf"(?:[^\W_{JOINED}]|[\u0300-\u036f\u0900-\u0963])"  # \w lacks the marks
_IN_A_WORD = r"[\w\u0300-\u036f\u00ad]"  # \w lacks the combining accents
_BETWEEN_PARTS = re.compile(rf"(?<=[^{SEPARATORS}])[{SEPARATORS}]+(?=[^{SEPARATORS}])")
_PLAIN = {
    ord(character): plain
    for plain, kind in {"-": _HYPHENS, "'": _APOSTROPHES, " ": _SPACES, "": _INVISIBLE}.items()
    for character in kind
}


def compose(text: str) -> str:
    """NFC. A heap of accents is taken in pieces, since sorting it whole takes quadratic time."""
    return "".join(normalize("NFC", piece) for piece in re.split(r"([^\w\x00-\x7f]{32})", text))


def normalise(text: str) -> str:
    """With composed accents, and ASCII's hyphen, apostrophe and space. Dashes stay."""
    return text if text.isascii() else compose(text.translate(_PLAIN))


def fold(text: str) -> str:
    """One spelling for all the ways to write a text, to compare it with another."""
    return re.sub(f"[{_DASHES}]", "-", normalise(text)).casefold()


def parts(phrase: str) -> list[str]:
    return re.findall(r"\w+", fold(phrase))


def pattern(*phrases: str) -> str:
    """The longest that fits; with no phrases, nothing."""
    longest_first = sorted(set(map(normalise, phrases)), key=lambda phrase: (-len(phrase), phrase))
    each = "|".join(map(verbatim, longest_first))
    return rf"(?<!{_IN_A_WORD})(?:{each or '(?!)'})(?!{_IN_A_WORD})"


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    return re.compile(pattern(*phrases), re.IGNORECASE)


def verbatim(text: str) -> str:
    """A pattern for this text, which may start or end inside a word."""
    words = _BETWEEN_PARTS.split(normalise(text))  # "A-" has one part
    return f"[{SEPARATORS}]+".join("\u00ad?".join(map(_encodings, word)) for word in words)


def _encodings(character: str) -> str:
    if character == "'":
        return f"['{_APOSTROPHES}]"
    if character in f"-{_DASHES}":
        return f"[-{_HYPHENS}{_DASHES}]"
    decomposed = normalize("NFD", character)
    return re.escape(character) if decomposed == character else f"(?:{character}|{decomposed})"
