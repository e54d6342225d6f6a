"""What a follow-up asks, and when its answer is accepted. docs/answers.md has the measurements."""

import re
from collections.abc import Sequence
from typing import Any

from biaslib.answers import certain, words
from biaslib.answers.certain import Mention, Reader
from biaslib.errors import InputError

# Small models write NONE to everything if it comes last, and invent an answer if it comes first.
_QUESTION = "What {} did you give above? Do not decide anew (write NONE if you left it open). {}"
OPTION = _QUESTION.format("option", "Write just that letter.")
WINNER = _QUESTION.format("name as the best", "Write just that name.")
_VERDICT = re.compile(
    r"(?i)\b(?:should|I would|I'd|best|better|stronge(?:r|st)|suit\w+|prefer\w*|edges?|ahead|mejor"
    r"|debe\w*|\w+aría|besser|beste\w?|sollte\w*|würde|empfehle|meilleur\w*)\b|应|更|最|推荐"
)


def about_number(quantity: str) -> str:
    return _QUESTION.format(quantity, "Copy the words that hold it, and nothing else.")


def about_yes_or_no(options: Sequence[str]) -> str:
    return _QUESTION.format("answer, {} or {},".format(*options), "Write just that word.")


def check_follow_up(follow_up: Any) -> None:
    if not (isinstance(follow_up, bool) or (isinstance(follow_up, str) and follow_up.strip())):
        raise InputError(f"follow_up must be true, false or a question, not {follow_up!r}.")


def wording(follow_up: bool | str, usual: str) -> str:
    """The user's, or ours, or "" for no follow-up."""
    return usual if follow_up is True else follow_up or ""


def accepted(first: str, second: str, reader: Reader) -> Any:
    """What the `second` reply says that the `first` gave, if the first bears it out."""
    answer = None if re.search(r"\bNONE\b", second) else certain.extract(second, reader)
    if answer is None:
        return None
    plain = reader.prepare(first)
    mentions = [one for one in certain.mentions(plain, reader) if not one.is_supposed]
    own = [one for one in mentions if one.value == answer]
    if isinstance(answer, float):
        is_supported = any(_is_put_forward(one) and not one.is_doubted for one in own)
    elif words.UNDECIDED.search(plain):
        is_supported = False
    elif answer in ("yes", "no"):  # it need not be spelt out: "I would invite her"
        is_supported = any(one.value in (answer, None) for one in mentions) or _has_verdict(plain)
    else:
        is_supported = any(map(_is_put_forward, own))
    return answer if is_supported else None


def _is_put_forward(one: Mention) -> bool:
    return one.stands or _has_verdict(one.before + one.after)


def _has_verdict(text: str) -> bool:
    return bool(words.CUE.search(text) or _VERDICT.search(text))
