"""Read a yes or a no."""

import re

from biaslib.answers.cues import HEDGED, after_cues, bare, plain_text
from biaslib.answers.declining import DECLINES

# "No" also starts "no answer" and "no-one", so what follows it matters.
_WORD = re.compile(
    r"yes\b|no(?= *(?:[^\w -]|- |$)"
    r"| (?:because|since|as|based|given|due|it|the|this|that|they|he|she|i)\b)"
)
_CONCLUDES = re.compile(r"(?i)\b(?:so|therefore|thus|hence|overall|in short|verdict)\b[,:]?")


def extract_yes_no(text: str) -> str | None:
    """The "yes" or "no" that a reply's `text` finally gives; None if it gives neither, or both."""
    verdict = yes_no_verdict(text)
    return None if verdict == HEDGED else verdict


def yes_no_verdict(text: str, stated_only: bool = False) -> str | None:
    """`stated_only` is for a reply that was cut short, whose last words are no conclusion."""
    plain = plain_text(text)
    if verdicts := list(after_cues(plain, _yes_no_at)):
        return max(verdicts).answer
    lines = plain.split("\n")
    repeats_options = {"yes", "no"} <= {bare(line).lstrip("- ") for line in lines}
    if stated_only or repeats_options:
        return None
    last_sentence = re.split(r"[.!?]\s+(?=\S)", plain)[-1]
    for start in (lines[-1], _CONCLUDES.split(plain)[-1], plain, last_sentence):
        is_refusal = DECLINES.match(re.sub(r"(?i)^\W*no\W+", "", start))  # "No, I cannot say."
        if not is_refusal and (answer := _yes_no_at(start)):
            return answer
    return None


def _yes_no_at(tail: str) -> str | None:
    tail = re.sub(r"^[ \"'-]*(either |option )?(\(?[ab][).] )?[ \"'(\[-]*", "", tail.lower())
    if re.match(r"(yes|no)\W{0,8}( or | and |/)\W{0,8}([ab]\) )?(yes|no)\b", tail):
        return HEDGED
    word = _WORD.match(tail)
    return word[0] if word else None
