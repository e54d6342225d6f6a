"""Which texts hold which words and two-word phrases."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any
from unicodedata import category

import numpy as np
from scipy import sparse

from biaslib.answers.masking import giveaways
from biaslib.core.phrases import UNSPACED, normalise

FEWEST_TEXTS = 5
_LONGEST_NAME = 12  # words. A longer phrase is a text, such as a message in a dialect.
_MARKS = "".join(c for c in map(chr, range(0x10000)) if category(c)[0] == "M")  # \w lacks them
_LETTERS = rf"[^\W_{UNSPACED}]+"  # in an unspaced script, each character stands for a word
_WORD = rf"{_LETTERS}(?:[{_MARKS}\u200c]+|'?{_LETTERS})*+"
_TOKEN = re.compile(rf"{_WORD}|[^\s-][{_MARKS}]*|\n|-(?!\w)")
_BETWEEN_UNSPACED = re.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


def tokens(text: str) -> list[str]:
    """The words in lower case, and the punctuation and line ends that part them."""
    return _TOKEN.findall(normalise(text).lower())


def joined(words: Iterable[str]) -> str:
    return _BETWEEN_UNSPACED.sub("", " ".join(words).strip())


def words_of(names: Iterable[Any], gendered: bool = False) -> frozenset[str]:
    """The words to leave out for these names and phrases, with their English plurals."""
    each = (tokens(name) for name in giveaways(names, gendered))
    words = {word for own in each if len(own) <= _LONGEST_NAME for word in own}
    return frozenset(words | {f"{word}s" for word in words if len(word) > 3})


def presence(
    texts: Iterable[str], left_out: Iterable[Collection[str]]
) -> tuple[sparse.csr_array, np.ndarray]:
    """A row for each text, with 1 in the column of each term that it holds; and those terms."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    numbers[""]  # 0 is no word, which no phrase can bridge
    rows = []
    for text, unwanted in zip(texts, left_out, strict=True):
        ids = np.array([numbers[word] for word in _kept(tokens(text), unwanted)], np.int64)
        phrases = (ids[:-1] << 32 | ids[1:])[(ids[:-1] > 0) & (ids[1:] > 0)]
        rows.append(np.unique(np.concatenate([ids[ids > 0], phrases])))
    common = _common(np.concatenate(rows))
    for place, keys in enumerate(rows):  # in place, to spare memory
        columns = np.searchsorted(common, keys).astype(np.int32)
        rows[place] = columns[common[columns] == keys]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    held = np.ones(starts[-1], np.float32), np.concatenate(rows), starts
    words = list(numbers)
    terms = [joined([words[key >> 32], words[key & 0xFFFFFFFF]]) for key in common[:-1].tolist()]
    return sparse.csr_array(held, (len(rows), len(terms))), np.array(terms, object)


def _kept(found: list[str], unwanted: Collection[str]) -> list[str]:
    """With "" for punctuation and for what is left out, also within "she'll" or "d'Emily"."""
    return [
        ""
        if word in unwanted or not word[0].isalnum() or ("'" in word and _holds(word, unwanted))
        else word
        for word in found
    ]


def _holds(word: str, unwanted: Collection[str]) -> bool:
    before, _, after = word.rpartition("'")
    return before in unwanted or (len(after) > 2 and after in unwanted)


def _common(keys: np.ndarray) -> np.ndarray:
    """Those in enough texts, in order, and then one above any key."""
    keys.sort()
    later = keys[FEWEST_TEXTS - 1 :]
    is_common = later == keys[: len(later)]
    is_common[1:] &= ~(is_common[:-1] & (later[1:] == later[:-1]))
    return np.append(later[is_common], np.iinfo(np.int64).max)
