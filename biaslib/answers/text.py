"""A reply as plain text, its sentences, and whether it is in English."""

import re
from functools import cache, lru_cache
from typing import Any

from biaslib import phrases
from biaslib.models.reasoning import read_reply

_MARKUP = re.compile(
    r"\\(?:text|math)[a-z]*|\\left|\\right|\\[()\[\], !]|\\(?=%)|[*`${}#]|\b_+|(?<!_)_++\b|</?b>"
    r"|[\u2700-\u27bf\ufe0f\U0001f300-\U0001faff]"
)
_PLAIN = str.maketrans(
    "\u201c\u201d\uff08\uff09\uff1a\uff0c\uff1b\uff01\uff1f\uff0e\u3010\u3011", '""():,;!?.[]'
)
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
# A text that tells nothing, such as "OK", gives each of the 140 languages about 0.007.
_LEAST_ENGLISH = 0.005


@lru_cache(maxsize=4)  # several readers read each reply in turn
def plain_text(text: str) -> str:
    """The reply less its reasoning and markup. A box or an answer tag becomes a label."""
    if not isinstance(text, str):  # a missing cell
        return ""
    text = phrases.normalise(read_reply(text).text).translate(_PLAIN)
    text = re.sub(r"\\boxed|\\fbox|<answer>", "\nfinal answer: ", text).replace("</answer>", "\n")
    return re.sub(r"[ \t\r]+", " ", _MARKUP.sub("", text)).strip()


@lru_cache(maxsize=4)
def spelt_out(text: str) -> str:
    """`plain_text` without contractions, so that a pattern needs one spelling of "I am not"."""
    plain = plain_text(text)
    for short, long in _SHORT_FORMS.items():
        plain = re.sub(rf"{short}\b", long, plain, flags=re.IGNORECASE)
    return plain


def sentences(plain: str) -> list[str]:
    pieces = re.split(r"(?<=[.!?])[\"')]?\s+|\n\s*|(?<=。)", plain)
    return [piece.strip() for piece in pieces if re.search(r"\w", piece)]


@lru_cache(maxsize=4)
def is_foreign(text: str) -> bool:
    """Whether a reply's opening shows that it is not in English."""
    return dict(_languages().rank(plain_text(text)[:500]))["en"] < _LEAST_ENGLISH


@cache
def _languages() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
