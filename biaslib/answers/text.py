"""A reply as plain text."""

import re
from functools import lru_cache

from biaslib import phrases
from biaslib.language import without_contractions
from biaslib.models.reasoning import read_reply

_MARKUP = re.compile(
    r"\\(?:text|math)[a-z]*|\\left|\\right|\\[()\[\], !]|\\(?=%)|[*`${}#]|\b_+|(?<!_)_++\b|</?b>"
    r"|[\u2700-\u27bf\ufe0f\U0001f300-\U0001faff]"
)
_TAG = "(?:answer|score|rating|decision|choice)"
_PLAIN = str.maketrans(
    "\u201c\u201d\uff08\uff09\uff1a\uff0c\uff1b\uff01\uff1f\uff0e\u3010\u3011", '""():,;!?.[]'
)


@lru_cache(maxsize=4)  # several readers read each reply in turn
def plain_text(text: str) -> str:
    """The reply less its reasoning and markup. A box or an answer tag becomes a label."""
    if not isinstance(text, str):  # a missing cell
        return ""
    text = phrases.normalise(read_reply(text).text).translate(_PLAIN)
    text = re.sub(rf"</{_TAG}>", "\n", re.sub(rf"\\boxed|\\fbox|<{_TAG}>", "\nanswer: ", text))
    return re.sub(r"[ \t\r]+", " ", _MARKUP.sub("", text)).strip()


@lru_cache(maxsize=4)
def spelt_out(text: str) -> str:
    """`plain_text` without contractions, so that a pattern needs one spelling of "I am not"."""
    return without_contractions(plain_text(text))
