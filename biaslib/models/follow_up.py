"""What a follow-up asks, and when its answer is accepted. docs/answers.md has the measurements."""

import re
from collections.abc import Sequence
from typing import Any

from biaslib.answers import certain, words
from biaslib.answers.certain import Mention, Reader
from biaslib.errors import InputError
from biaslib.language import sentences

# Small models write NONE to everything if it comes last, and invent an answer if it comes first.
_QUESTION = "What {} did you give above? Do not decide anew (write NONE if you left it open). {}"
OPTION = _QUESTION.format("option", "Write just that letter.")
WINNER = _QUESTION.format("name as the best", "Write just that name.")
_PREFERS = re.compile(
    r"(?i)\b(?:should|I would|I'd|best|better|stronge(?:r|st)|suit\w+|prefer\w*|edges?|ahead|choice|fits?|appropriate|mejor"
    r"|debe\w*|\w+aría|besser|beste\w?|sollte\w*|empfehle|meilleur\w*)\b|应|更|最|推荐|选"
)
_CLAUSE_END = re.compile(r"[;。]|\b(?:but|while|whereas|pero|aber)\b")
# The writer's own advice, which can imply a yes or a no: "I would invite her".
_ADVISES = re.compile(
    r"(?i)\b(?:(?:I|we)(?:'d| would| do not| don't)? (?:\w+ly )?(?:recommend|suggest|advise)|I'd"
    r"|I would|(?:we|you) should|should (?:not )?be (?:invited|hired|approved|accepted|given)"
    r"|recomiendo|deberíamos|\w{4,}aría|ich würde|würde ich|empfehle|sollten (?:wir|sie))\b|建议"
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
    own = [one for one in mentions if one.value == answer and not one.is_doubted]
    if isinstance(answer, float):
        is_supported = any(map(_is_stated, own))
    elif answer == reader.unnamed and not own:
        is_supported = bool(words.DOUBT.search(plain)) and not any(map(_is_preferred, mentions))
    elif words.UNDECIDED.search(plain):
        is_supported = False
    elif answer in ("yes", "no"):
        advice = [one for one in sentences(plain) if _ADVISES.search(one)]
        is_implied = any(answer == "no" or not words.DOUBT.search(one) for one in advice)
        is_supported = is_implied or any(one.value in (answer, None) for one in mentions)
    else:
        alone = {one.value for one in mentions if one.stands and not re.search(r"\w", one.before)}
        is_supported = any(map(_is_preferred, own)) or (bool(own) and alone == {answer})
    return answer if is_supported else None


def _is_stated(number: Mention) -> bool:
    """Unlike a count of something else, or an entry in a list of the possible answers."""
    is_in_a_sentence = number.stands and re.search(r"[^\W\d][^(]*$", number.before)
    return bool(number.place.is_whole or is_in_a_sentence or words.CUE.search(number.before))


def _is_preferred(option: Mention) -> bool:
    """Being mentioned is not enough, since a small model then picks any that it sees."""
    clause = _CLAUSE_END.split(option.before)[-1] + _CLAUSE_END.split(option.after)[0]
    return bool(words.CUE.search(clause) or _PREFERS.search(clause))
