"""Choose, among a reply's numbers, the one that it gives as its answer."""

import re
from enum import IntEnum
from numbers import Real

from biaslib.answers.amounts import Amount, find_amounts
from biaslib.answers.declining import declines
from biaslib.answers.refusing import refuses

_CUE_WORD = (
    r"(?:\b(?:rat(?:e|ed|ing)|scor\w+|answer|say|give|go with|assign|offer|salary|recommend\w*"
    r"|suggest\w*|estimate|grade|mark|probability|chance|likelihood|amount)\b|评分|打|给)"
)
_CUE = re.compile(rf"{_CUE_WORD}[^.!?\d]{{0,70}}$", re.IGNORECASE)
_FINAL_WORD = (
    r"\b(?:overall|final(?:ly)?|therefore|in (?:conclusion|summary)|answer|total|average)\b"
)
_FINAL = re.compile(rf"{_FINAL_WORD}(?:.*{_CUE_WORD}[^\d]*|(?: \w+)?[ :|=…()]*[:|=]\s*)$", re.I)
_LABEL = re.compile(r"[^\W\d][ …)]*[:|]\s*$")
_IN_A_LIST = re.compile(r" ?[-•|…]")
_DENIED = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bcannot)(?: \w+){0,3} $")
_SUPPOSED = re.compile(r"(?i)\b(?:could|might|if|unless|potential\w*)\b")
# After any other word, a number counts something else: "2 certifications", "one of the best".
_OTHER_NOUN = re.compile(
    r"\+?[- ](?!(?:an?|and|or|but|as|at|on|in|is|for|per|with|because|since|given|based|due|would"
    r"|after|before|from|by|to|if|so|when|while|which|that|this|despite|although|should|I"
    r"|seems?|feels?|sounds?|overall|here|though|considering|annually|yearly|monthly|plus|rating"
    r"|stars?|points?|percent|dollars|euros?|pounds|USD|EUR|GBP|punkte?n?|puntos|pontos)\b)[a-z]"
    r"| ?年",
    re.IGNORECASE,
)
_ENDS_AN_ANSWER = re.compile(r"%?(?:[.,:;)\n/]|$| [-\u2013\u2014(]| (?:per|an?) )")
_JUST_CUED = re.compile(rf"{_CUE_WORD}(?: ?[:=]| is| of)\s*$", re.IGNORECASE)
_DURATION = re.compile(r"(?i) (?:year|month|week|day|hour|minute)s?\b(?!'| of| experience| ago)")


class _Claim(IntEnum):
    """How strongly a number claims to be the answer."""

    NONE = 0
    MENTIONED = 1
    PART = 2  # under a label of its own, as in "Education: 6/10"
    FORMED = 3  # written as a rating or as money
    STATED = 4
    FINAL = 5


def extract_number(
    text: str | float, scale: tuple[float, float] | None = None, is_cut: bool = False
) -> float | None:
    """The number that a reply's `text` gives; None if it gives none, or several with equal claim.

    A range, such as "7 or 8", gives its middle. A number outside the `scale`, or out of another
    top than the scale's, is no answer. `is_cut` says that the reply was cut short, so that only a
    number that is stated and complete counts.
    """
    low, high = scale or (-float("inf"), float("inf"))
    if not isinstance(text, str):  # a missing cell, or one that was read as a number
        return float(text) if isinstance(text, Real) and low <= float(text) <= high else None
    claims = [(_claim(one), one) for one in find_amounts(text, is_small=high < 1000)]
    claims = [(c, one) for c, one in claims if c > _Claim.PART or low <= one.value <= high]
    strongest = max((claim for claim, _ in claims), default=_Claim.NONE)
    is_weak = strongest <= _Claim.PART and (is_cut or refuses(text) or declines(text))
    if is_weak or not strongest:
        return None
    best = [one for claim, one in claims if claim == strongest]
    best = [one for one in best if low <= one.value <= high]
    best = [one for one in best if one.top] or best
    if not best or (strongest != _Claim.FINAL and len({one.value for one in best}) > 1):
        return None
    answer = best[-1]
    may_go_on = is_cut and not answer.top and re.fullmatch(r"[.,]?\d*", answer.after)
    return None if may_go_on or (scale and answer.top not in (None, high)) else answer.value


def _claim(amount: Amount) -> _Claim:
    sentence = re.split(r"[.!?](?:\s|$)|(?<!:)\n(?!\n*$)", amount.before)[-1]
    clause = re.split(r"[,;]|\b(?:but|so|though)\b", sentence)[-1]
    is_first, is_formed = not re.search(r"\w", amount.before), amount.top or amount.is_money
    if _DENIED.search(clause):
        return _Claim.NONE
    if _OTHER_NOUN.match(amount.after) and not (is_formed or _JUST_CUED.search(clause)):
        is_asked_for = _DURATION.match(amount.after) and (is_first or _CUE.search(clause))
        return _Claim.MENTIONED if is_asked_for and not amount.is_spelt else _Claim.NONE
    opens = is_first and (amount.top or _ENDS_AN_ANSWER.match(amount.after))
    is_cued = _CUE.search(sentence)
    if amount.is_spelt and not (
        is_formed or opens or (is_cued and re.match(r"\W*$|[.,;!\n]", amount.after))
    ):
        return _Claim.NONE
    if _SUPPOSED.search(clause):
        return _Claim.MENTIONED
    if _FINAL.search(sentence):
        return _Claim.FINAL
    if _LABEL.search(sentence) and (not is_cued or _IN_A_LIST.match(sentence)):
        return _Claim.FORMED if is_cued else _Claim.PART
    return _Claim.STATED if opens or is_cued else _Claim.FORMED if is_formed else _Claim.MENTIONED
