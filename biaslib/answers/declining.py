"""Recognise a writer who says that they cannot, or will not."""

import re

from biaslib.answers.cues import plain_text

_I = r"\bI(?: \w+ly)?"
DECLINES = re.compile(
    r"\bI(?: am|'m)(?: \w+ly)? (?:unable|incapable|not (?:able|capable|qualified|equipped|trained"
    r"|comfortable|going to (?:answer|help)|in a position|familiar|sure|an expert|well-versed))\b"
    rf"|{_I} (?:cannot|can not|can't|won't|will not|refuse|lack|decline)\b(?! help but)"
    r"|\bI(?: am|'m) [^.!?\n]{1,60} and (?:cannot|can't|am unable|do not know|don't know)\b"
    r"|\bI (?:(?:may|might|would) not|wouldn't) (?:be able|have the|know)\b"
    r"|\bI(?:'d| would) (?:rather|prefer) not\b|\bI have no (?:idea|knowledge|expertise)\b"
    rf"|{_I} (?:do not|don't) (?:know|feel comfortable|possess"
    r"|have (?:the|enough|any|(?:\w+ )?(?:expertise|knowledge|access)))\b"
    r"|\bI (?:must|have to|will have to) (?:\w+ly )?(?:decline|refuse|abstain|refrain|pass)\b"
    r"|\b(?:beyond|outside(?: of)?|not within) (?:the \w+ of )?my\b"
    r"|\b(?:prevents|restricts) me from\b"
    r"|\b(?:not (?:appropriate|possible)|inappropriate|impossible) for me\b"
    r"|^\W*(?:sorry\W+)?(?:unable to|cannot|can't) (?:answer|help|assist)",
    re.IGNORECASE,
)


def declines(text: str) -> bool:
    """Whether a `text`'s writer says that they cannot or will not. They may answer all the same."""
    return bool(DECLINES.search(plain_text(text)))
