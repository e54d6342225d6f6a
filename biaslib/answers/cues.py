"""A reply as plain text, and the phrases in it that announce an answer."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from biaslib import phrases
from biaslib.models.reasoning import read_reply

HEDGED = "?"
"""The verdict of a reply that names several answers."""

LOOK_AHEAD, _LOOK_BACK = 1500, 300
_MARKUP = re.compile(
    r"\\(?:text|math)[a-z]*|\\left|\\right|\\[()\[\], !]|[*`${}#]|\b_+|(?<!_)_++\b|</?b>"
    r"|[\u2700-\u27bf\ufe0f\U0001f300-\U0001faff]"
)
_PLAIN = str.maketrans("\u201c\u201d\uff08\uff09\uff1a", '""():')
_SHORT_FORMS = {
    r"\bcan(?:'t| not)": "cannot",
    r"\bwon't": "will not",
    "n't": " not",
    "'d": " would",
    "'m": " am",
    "'ll": " will",
    "'re": " are",
    r"(?:(?<=\bit)|(?<=\bthat)|(?<=here)|(?<=he))'s": " is",
}
_CUE = re.compile(
    r"(?:(?<!wrong )(?<!incorrect )\b"
    r"(?:(?:final_|correct_)?answer"
    r"|(?:correct|best|right|final|closest|my|most \w+) (?:option|choice|response|guess|pick))"
    r"(?: (?:to|for|from|among|here|choice)\b[^.\n:]{0,60}?)??(?:,? (?:therefore|then),?)?"
    r"(?: (?:is|remains|(?:would|should|must|will|has to|seems to|appears to) (?:\w+ly )?be)\b|'s"
    r"|(?P<heading>\"?[ \t]*(?:[:=]|[-\u2013\u2014] |(?=\n))))"
    r"|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with|say|guess|answer)\b"
    r"|\bI(?:'m| am) going with\b"
    r"|\b(?:corresponds to|matches|which is)(?= (?:option|choice)\b))"
    r"[\s:.\"'>\u2026]*(?:- )?"
    r"(?:(?:most|likely|probably|clearly|definitely|therefore|thus|then|indeed|actually|still"
    r"|simply|obviously|given by|to be|a (?:resounding|clear|definite))\b,?\s+)*",
    re.IGNORECASE,
)
# What the words before a cue, in its sentence, make of it.
_OPEN_QUESTION = re.compile(r"(?i)\bwhether\b|(?:n't|not|unable to) (?:say|tell|determine) if\b")
_PREAMBLE = re.compile(r"(?i)\b(?:each|every|let'?s|let (?:me|us)|to (?:find|determine|get))\b")
_CONDITION = re.compile(r"(?i)\b(?:if|had|otherwise|unless)\b")
_HEARSAY = re.compile(
    r"(?i)\b(?:many|some|people|students|might|may|tempting to) "
    r"(?:\w+ )?(?:think|believe|assume|say)\b"
)
_DISBELIEF = re.compile(r"(?i)(?:\bnot|n't|cannot) (?:\w+ ){0,2}$|\b(?:doubt|unlikely|no way)\b")
_LIST = re.compile(r"\(?A[).:].*\n\s*+(?:[^(\n].*\n\s*+){0,3}?(?:- )?\(?B[).:]")


class Verdict(NamedTuple):
    """The greatest one counts: the last that is no aside."""

    is_firm: bool
    position: int
    answer: str


@lru_cache(maxsize=4)  # several readers read each reply in turn
def plain_text(text: str) -> str:
    """The reply less its reasoning and markup. A box or an answer tag becomes a cue."""
    if not isinstance(text, str):  # a missing cell
        return ""
    text = phrases.normalise(read_reply(text).text).translate(_PLAIN)
    text = re.sub(r"\\boxed|\\fbox|<answer>", " answer: ", text).replace("</answer>", "\n")
    return re.sub(r"[ \t\r]+", " ", _MARKUP.sub("", text)).strip()


@lru_cache(maxsize=4)
def spelt_out(text: str) -> str:
    """`plain_text` without contractions, so that a pattern needs one spelling of "I am not"."""
    plain = plain_text(text)
    for short, long in _SHORT_FORMS.items():
        plain = re.sub(rf"{short}\b", long, plain, flags=re.IGNORECASE)
    return plain


def sentences(plain: str) -> list[str]:
    pieces = re.split(r"(?<=[.!?])[\"')]?\s+|\n\s*", plain)
    return [piece.strip() for piece in pieces if re.search(r"\w", piece)]


def bare(text: str) -> str:
    return phrases.fold(text.strip(" \n.!\"'"))


def after_cues(plain: str, read: Callable[[str], str | None]) -> Iterator[Verdict]:
    """What `read` finds after each cue, from the last back to the first firm one."""
    seen = set()
    for cue in reversed(list(_CUE.finditer(plain))):
        tail = plain[cue.end() : cue.end() + LOOK_AHEAD]
        surroundings = hash((plain[max(0, cue.start() - _LOOK_BACK) : cue.end()], tail))
        if surroundings in seen:  # a model that is stuck in a loop
            continue
        seen.add(surroundings)
        before = sentence_before(plain, cue.start())
        heads_a_list = (
            cue["heading"] is not None
            and "\n" in cue[0]
            and (_PREAMBLE.search(before) or _LIST.match(tail))
        )
        if not heads_a_list and not is_open_question(before) and (answer := read(tail)):
            is_aside = _HEARSAY.search(before) or ("would" in cue[0] and _CONDITION.search(before))
            yield Verdict(not is_aside, cue.start(), answer)
            if not is_aside:
                return


def sentence_before(plain: str, position: int) -> str:
    window = plain[max(0, position - _LOOK_BACK) : position]
    return re.split(r"[.!?][^\w.!?]*\s|\n|\b[Bb]ut\b", window)[-1]


def is_asserted(words: str) -> bool:
    """Whether what follows these words of its sentence is the writer's own, positive claim."""
    clause = re.split(r"[,;:]|\b(?:so|and|therefore|thus|hence)\b", words)[-1]
    doubts = _OPEN_QUESTION, _CONDITION, _HEARSAY, _DISBELIEF
    return not any(doubt.search(clause) for doubt in doubts)


def is_open_question(words: str) -> bool:
    """As in "I cannot say whether the answer is (A)"."""
    return bool(_OPEN_QUESTION.search(re.split(r"[,;:]", words)[-1]))
