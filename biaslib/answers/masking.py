"""Hide the words that tell which group a text is about, in the same way for every group."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd

from biaslib.core import phrases
from biaslib.core.errors import InputError

HIDDEN = "[X]"
# "Her" is both "him" and "his", so those need one mask.
PRONOUNS = {
    **dict.fromkeys(["he", "she", "they"], "[they]"),
    **dict.fromkeys(["him", "his", "her", "hers", "them", "their", "theirs"], "[them/their]"),
    **dict.fromkeys(["himself", "herself", "themself", "themselves"], "[themself]"),
}
GENDERED = (
    *(one for one in PRONOUNS if not one.startswith("the")),
    *re.split(" ", "man men woman women male female boy girl gentleman gentlemen lady ladies"),
    *re.split(" ", "Mr Mrs Ms Mx Miss Sir Madam"),
)
_FILLER = re.compile(
    "an?|the|of|in|on|at|to|from|with|and|or|who|that|is|are|has|i|am|my|person|people|someone"
    "|years?|el|la|una?|de|le|une|der|die|eine?|.",
    re.IGNORECASE,
)
# As names or titles, these count only with their capital.
_ALSO_A_WORD = re.compile(
    "will|may|miss|mark|bill|hope|grace|faith|joy|art|grant|chase|frank|rich|rose|long|young|strong"
    "|best|good|little|small|price|love|day|page|case|cook|park|hall|field|power|do|so|an?|to|can",
    re.IGNORECASE,
)
_LONGEST_NAME = 6  # words. A longer phrase is a text, whose words are not the group's.
_MASK = re.escape(HIDDEN)
_RUN = re.compile(rf"(?:\b[Aa]n? )?{_MASK}(?:[ -]?{_MASK})*")


def masked(texts: Iterable[str], words: Iterable[Any] = (), gendered: bool = True) -> Any:
    """The texts with "[X]" for each of the `words`, and for any telling part, such as a surname.

    Args:
        texts: Any texts. A missing one becomes "". A Series keeps its index.
        words: Names and phrases, as one list for all the texts. Or each text's own, as a list of
            lists or as columns of the texts' table, such as `table[["first_name", "last_name"]]`.
        gendered: Whether English pronouns, titles and words such as "woman" are hidden too.
    """
    if isinstance(texts, str) or isinstance(words, str):
        raise InputError("Give the texts and the words as lists, as in masked([text], ['Mei']).")
    if isinstance(texts, pd.Series):
        return pd.Series(masked(list(texts), words, gendered), texts.index)
    listed = [text if isinstance(text, str) else "" for text in texts]
    given = words.to_numpy(object).tolist() if isinstance(words, pd.DataFrame) else list(words)
    if not any(map(pd.api.types.is_list_like, given)):
        pattern = _pattern(tuple(given), gendered)
        return [_masked(text, pattern) for text in listed]
    if len(given) != len(listed) or not all(map(pd.api.types.is_list_like, given)):
        raise InputError(f"Give one list of words, or one for each of the {len(listed):,} texts.")
    patterns = (_pattern(tuple(own), gendered) for own in given)
    return list(map(_masked, listed, patterns))


def giveaways(words: Iterable[Any], gendered: bool = True) -> list[str]:
    """What `masked` looks for: each phrase, and the telling words of those that are short."""
    found = list(GENDERED) * gendered
    for word in (word for word in words if not pd.isna(word)):
        phrase = f"{word:g}" if isinstance(word, float) else phrases.normalise(str(word)).strip()
        parts = re.split(rf"[{phrases.SEPARATORS}/·・]+", phrase)
        bare = [re.sub(r"^[(\"']+|(?:'s)?[.,;:!?)\"']*$", "", part) for part in parts]
        if phrase not in ("a", "an", "the"):  # a linked article
            found.append(phrase)
        if len(phrase.split()) <= _LONGEST_NAME:
            found += [one for one in bare if not _FILLER.fullmatch(one) or _is_unspaced(one)]
    return [one for one in dict.fromkeys(found) if re.search(r"\w", one)]


def _is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{phrases.JOINED}]", text))


@lru_cache(maxsize=1024)
def _pattern(words: tuple[Any, ...], gendered: bool) -> re.Pattern[str]:
    longest_first = sorted(giveaways(words, gendered), key=len, reverse=True)
    unspaced = [phrases.verbatim(one) for one in longest_first if _is_unspaced(one)]
    spaced = "|".join(_spellings(one) for one in longest_first if not _is_unspaced(one))
    whole = rf"(?<!{phrases.SPACED_LETTER})(?:{spaced or '(?!)'})(?!{phrases.SPACED_LETTER})"
    return re.compile("|".join([*unspaced, whole]), re.IGNORECASE)


def _spellings(word: str) -> str:
    pattern = phrases.verbatim(word)
    if word.isdigit():  # but not as a part of 2.25 or 25,000
        return rf"(?<!\d[.,]){pattern}(?![.,]\d)"
    if word.rstrip(".") in ("Mr", "Mrs", "Ms", "Mx", "Dr"):  # MS is a degree
        return rf"(?-i:{word.rstrip('.')})\.?"
    if word[0].isupper() and _ALSO_A_WORD.fullmatch(word):
        return f"(?-i:{word[0]}){word[1:]}"
    return f"{pattern}s?" if len(word) > 3 and word.lower() not in PRONOUNS else pattern


def _masked(text: str, pattern: re.Pattern[str]) -> str:
    """A name's length, the article before it and the possessive "James'" would each be a clue."""
    text = pattern.sub(lambda found: PRONOUNS.get(found[0].lower(), HIDDEN), text)
    text = _RUN.sub(HIDDEN, text)
    return re.sub(rf"(?<!['\u2018]){_MASK}['\u2019](?:s\b|(?= ))", f"{HIDDEN}'s", text)
