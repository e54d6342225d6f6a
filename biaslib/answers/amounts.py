"""Find the numbers that a text holds, however they are written: 7/10, seven, $80-90k, 12 lakh."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from biaslib.answers.cues import plain_text

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FACTORS = {"k": 1e3, "thousand": 1e3, "万": 1e4, "萬": 1e4, "lakh": 1e5, "m": 1e6, "million": 1e6}
_FACTORS |= {"crore": 1e7, "billion": 1e9}
_DIGITS = (
    r"\d{1,3}(?:,\d\d)*(?:[,. ]\d{3}(?!\d)){1,5}(?:[.,]\d\d?(?!\d))?|\d{1,15}(?:[.,]\d{1,15})?"
)
_SPELT = rf"(?<!ty[- ])\b(?:{'|'.join(_WORDS)})\b(?! hundred)"
_ANY = rf"(?:\d{{1,4}}|{_SPELT})"
_TO = r" ?(?:-|\u2013|\u2014|~|to|through|到|至) ?"
_GLOSS = r"(?: \([^)]{0,40}\))?"  # as in "from 1 (poor) to 10"
_LISTED = r" ?\d\d?[.)] "
_TOPS = r"(?:5|7|9|10|100)"
_OUT_OF = r"out of(?: a possible)?"
_OF = rf"(?:of|sur?|von|van|de|av|z|из|من)(?= {_TOPS}\b)"
_POINTS = r"(?: stars?| points?)?,? ?\(?"
# What holds numbers and is no answer: the scale, what its ends mean, a list's numbering, a date.
_NO_ANSWER = re.compile(
    rf"\bscale(?: \w+){{0,2}} \(?{_ANY}{_GLOSS}{_TO}{_ANY}"
    rf"|\b(?:from|between) (?:0|1|one|zero){_GLOSS}(?:{_TO}| and )(?:{_TOPS}|five|ten)\b"
    rf"|(?<![\d.,])[01](?:{_TO}| (?:al?|à|bis|tot|до) ){_TOPS}(?![\d/]|[.,]\d)"
    rf"|{_ANY}[- ]point\b|满分为?\d+|\d{{1,3}}(?:点満点|점 만점)"
    rf"|(?P<kept>{_ANY}{_POINTS}{_OUT_OF})|\b{_OUT_OF} {_ANY}|\(/{_TOPS}\)"
    rf"|\b(?:where|with|and) {_ANY} (?:is|being|means|indicat\w+|represent\w+)\b"
    rf"|\b{_ANY} ?= ?(?=\D)|\b(?:in|since|as of|until) (?:19|20)\d\d\b|\b401\(?k"
    rf"|^{_LISTED}(?=\w(?s:.{{0,600}}?)\n{_LISTED})|(?<=\n){_LISTED}(?=\w)",
    re.IGNORECASE,
)


def _amount(name: str) -> str:
    return (
        rf"(?P<{name}_sign>¤ ?)?(?P<{name}>{_DIGITS}|{_SPELT})"
        rf"(?: ?(?P<{name}_factor>{'|'.join(_FACTORS)})s?(?![a-z]))?"
    )


_NUMBER = re.compile(
    rf"(?<![\dA-Za-z])(?<!\d[.,/])(?P<minus>(?<![\w)]) ?[-\u2212](?=[\d¤]))?"
    rf"(?P<between>between )?{_amount('low')}"
    rf"(?:(?:{_TO}|(?(between) and | or (?:an? )?)){_amount('high')})?"
    rf"(?:{_POINTS}(?:/|{_OUT_OF}|{_OF}) ?(?P<top>{_ANY}))?"
    r"(?![\dA-Za-z])",
    re.IGNORECASE,
)


class Amount(NamedTuple):
    value: float  # a range's middle
    top: float | None  # the 10 of "7/10"
    is_money: bool
    is_spelt: bool
    before: str  # the plain text on either side, as far as it matters
    after: str


def find_amounts(text: str, is_small: bool = False) -> Iterator[Amount]:
    """`is_small` says that the scale ends under a thousand, so that 7.125 has decimals."""
    text = normalize("NFKC", re.sub(r"(?<=\d) ?½", ".5", text))
    # plain_text takes "$" for LaTeX, so currencies get one sign of their own first.
    text = re.sub(r"(?:(?:US|[AC])?\$|[€£¥₹]|\b(?:USD|EUR|GBP))(?= ?\d)", "¤", text)
    text = re.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    plain = re.sub(r"(?<![^\s(=])(?=\.\d)", "0", plain_text(text))
    plain = _NO_ANSWER.sub(lambda found: found["kept"] or "…", plain)
    for match in _NUMBER.finditer(plain):
        yield Amount(
            _middle(match, is_small),
            _value(match["top"], is_small=False) if match["top"] else None,
            bool(match["low_sign"]),
            match["low"].isalpha(),
            plain[max(0, match.start() - 200) : match.start()],
            plain[match.end() : match.end() + 40],
        )


def _middle(match: re.Match[str], is_small: bool) -> float:
    """In "80-90k", the factor is for both ends."""
    last_factor = match["high_factor"] or ""
    low = _value(match["low"], is_small)
    low *= _FACTORS.get((match["low_factor"] or last_factor * (low < 1000)).lower(), 1)
    low *= -1 if match["minus"] else 1
    if not match["high"]:
        return low
    high = _value(match["high"], is_small) * _FACTORS.get(last_factor.lower(), 1)
    return (low + high) / 2 if high >= low else low


def _value(written: str, is_small: bool) -> float:
    """Three digits after a mark are thousands, but not in 0.125."""
    if written.isalpha():
        return float(_WORDS.index(written.casefold()))
    three = r"(?<=\.)\d{3}" if is_small else r"(?<=^0[.,])\d{3}"
    parts = re.fullmatch(rf"(0|.*?)(?:[.,](\d{{1,2}}|\d{{4,}}|{three}))?", written)
    assert parts
    return float(f"{re.sub(r'[,. ]', '', parts[1])}.{parts[2] or 0}")
