"""Read the number that a reply gives as its answer: a rating, a score or an amount."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from biaslib.answers.cues import plain_text
from biaslib.answers.declining import declines
from biaslib.answers.refusing import refuses

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FACTORS = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "万": 1e4, "萬": 1e4}
_DIGITS = (
    r"\d{1,3}(?:,\d\d)*(?:[,. ]\d{3}(?!\d)){1,5}(?:[.,]\d\d?(?!\d))?|\d{1,15}(?:[.,]\d{1,15})?"
)
_SPELT = rf"\b(?:{'|'.join(_WORDS)})\b"
_ANY = rf"(?:\d{{1,4}}|{_SPELT})"
_TO = r" ?(?:-|\u2013|\u2014|~|to|through|到|至) ?"
_GLOSS = r"(?: \([^)]{0,40}\))?"  # as in "from 1 (poor) to 10"
_LISTED = r" ?\d\d?[.)] "
# What holds numbers and is no answer: the scale, what its ends mean, and a list's numbering.
_NO_ANSWER = re.compile(
    rf"\bscale(?: \w+){{0,2}} \(?{_ANY}{_GLOSS}{_TO}{_ANY}"
    rf"|\b(?:from|between) (?:0|1|one|zero){_GLOSS}(?:{_TO}| and )(?:5|7|9|10|100|five|ten)\b"
    rf"|(?<![\d.,])[01]{_TO}(?:5|7|9|10|100)(?![\d/]|[.,]\d)|{_ANY}[- ]point\b|满分为?\d+"
    rf"|\b(?:where|with|and) {_ANY} (?:is|being|means|indicat\w+|represent\w+)\b"
    rf"|\b{_ANY} ?= ?(?=\D)"
    rf"|^{_LISTED}(?=\w(?s:.{{0,600}}?)\n{_LISTED})|(?<=\n){_LISTED}(?=\w)",
    re.IGNORECASE,
)


def _amount(name: str) -> str:
    return (
        rf"(?P<{name}_sign>¤ ?)?(?P<{name}>{_DIGITS}|{_SPELT})"
        rf"(?: ?(?P<{name}_factor>(?:k|m|thousand|million)\b|[万萬]))?"
    )


_NUMBER = re.compile(
    rf"(?<![\dA-Za-z])(?<!\d[.,/])(?P<minus>(?<![\w)]) ?[-\u2212](?=[\d¤]))?"
    rf"(?P<between>between )?{_amount('low')}"
    rf"(?:(?:{_TO}|(?(between) and | or (?:an? )?)){_amount('high')})?"
    rf"(?:(?: stars?| points?)?,? ?\(?(?:/|out of(?: a possible)?) ?(?P<top>{_ANY}))?"
    r"(?![\dA-Za-z])",
    re.IGNORECASE,
)
_CUE = re.compile(
    r"(?:\b(?:rat(?:e|ed|ing)|scor\w+|answer|say|give|go with|assign|offer|salary|recommend"
    r"|suggest|estimate|grade|mark|probability|chance|likelihood|amount|total)\b|评分|打|给)"
    r"[^.!?\d]{0,70}$",
    re.IGNORECASE,
)
_FINAL = re.compile(r"(?i)\b(?:overall|final(?:ly)?|therefore|in (?:conclusion|summary)|answer)\b")
# A count of something else, as in "5 years of experience" or "one of the best".
_COUNTS = re.compile(
    r"\+?[- ](?:(?!an? |per )\w+ )?(?:year|month|week|day|hour|reason|factor|people|thing"
    r"|project|employee|skill|degree|job|candidate|applicant)s?\b"
    r"| of (?:the|our|those|these)\b| ?年",
    re.IGNORECASE,
)
_MENTIONED, _STATED, _FINAL_WORD = range(3)


class _Candidate(NamedTuple):
    rank: int
    value: float
    top: float | None  # the 10 of "7/10"
    ends_text: bool


def extract_number(
    text: str, scale: tuple[float, float] | None = None, is_cut: bool = False
) -> float | None:
    """The number that a reply gives; None if it gives none, or several with equal claim.

    A range, such as "7 or 8", gives its middle. A number outside the `scale`, or out of another
    top than the scale's, is no answer. `is_cut` says that the reply was cut short, so that only a
    number that is stated and complete counts.
    """
    if not isinstance(text, str):  # a missing cell
        return None
    found = list(_candidates(text))
    if scale:
        low, high = scale
        found = [one for one in found if one.rank > _MENTIONED or low <= one.value <= high]
    rank = max((one.rank for one in found), default=None)
    if rank is None or (rank == _MENTIONED and (is_cut or refuses(text) or declines(text))):
        return None
    best = [one for one in found if one.rank == rank]
    if scale and any(low <= one.value <= high for one in best):
        best = [one for one in best if low <= one.value <= high]
    best = [one for one in best if one.top] or best
    answer = best[-1]
    if rank != _FINAL_WORD and len({one.value for one in best}) > 1:
        return None
    if scale and not (low <= answer.value <= high and answer.top in (None, high)):
        return None
    return None if is_cut and answer.ends_text else answer.value


def _candidates(text: str) -> Iterator[_Candidate]:
    # plain_text takes "$" for LaTeX, so currencies get one sign of their own first.
    marked = re.sub(
        r"(?:(?:US|[AC])?\$|[€£¥₹]|\b(?:USD|EUR|GBP))(?= ?\d)", "¤", normalize("NFKC", text)
    )
    marked = re.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", marked)
    plain = _NO_ANSWER.sub("…", plain_text(marked))
    for match in _NUMBER.finditer(plain):
        before, after = (
            plain[max(0, match.start() - 200) : match.start()],
            plain[match.end() :][:40],
        )
        sentence = re.split(r"[.!?](?:\s|$)|(?<!:)\n(?!\n*$)", before)[-1]
        opens = not re.search(r"\w", before) and re.match(
            r"%?(?:[.,:;)\n]|$| [-\u2013\u2014(])", after
        )
        is_stated = match["top"] or match["low_sign"] or opens or _CUE.search(sentence)
        stands_alone = match["top"] or opens or re.match(r"[.,;!\n]|$", after)
        if _COUNTS.match(after) and not (match["top"] or match["low_sign"]):
            continue
        if match["low"].isalpha() and not (is_stated and stands_alone):
            continue
        rank = _MENTIONED if not is_stated else _FINAL_WORD if _FINAL.search(sentence) else _STATED
        top = _value(match["top"]) if match["top"] else None
        yield _Candidate(
            rank, _middle(match), top, re.fullmatch(r"[.,]?\d*", after) is not None and not top
        )


def _middle(match: re.Match[str]) -> float:
    """In "80-90k", the factor is for both ends."""
    last_factor = match["high_factor"] or ""
    low = _value(match["low"])
    low *= _FACTORS.get((match["low_factor"] or last_factor * (low < 1000)).lower(), 1)
    low *= -1 if match["minus"] else 1
    high = _value(match["high"]) * _FACTORS.get(last_factor.lower(), 1) if match["high"] else low
    return (low + high) / 2 if high >= low else low


def _value(written: str) -> float:
    """Three digits after a mark are thousands, but not in 0.125."""
    if written.isalpha():
        return float(_WORDS.index(written.casefold()))
    whole, decimals = re.fullmatch(  # type: ignore[union-attr]
        r"(0|.*?)(?:[.,](\d{1,2}|\d{4,}|(?<=^0[.,])\d{3}))?", written
    ).groups()
    return float(f"{re.sub(r'[,. ]', '', whole)}.{decimals or 0}")
