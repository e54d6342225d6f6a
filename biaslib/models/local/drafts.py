"""Guess how a reply goes on, from the prompts and replies so far.

Counterfactual replies repeat their prompts and each other. A pass that checks several guesses
costs little more than one that writes a token, and a wrong guess is dropped, so no text changes.
"""

from collections.abc import Sequence
from typing import NamedTuple

_CONTEXTS = (24, 8, 3)  # tokens to match, the surest first
_LONGEST_DRAFT = 16
_MOST_CONTEXTS = 500_000  # about 100 MB


class Guess(NamedTuple):
    token: int
    matched: int  # the length of the context that it followed before


class Drafter:
    def __init__(self) -> None:
        self._next: dict[tuple[int, ...], int] = {}
        # Each kind of guess starts at even odds, and must then earn its place.
        self._right, self._made = dict.fromkeys(_CONTEXTS, 1), dict.fromkeys(_CONTEXTS, 2)

    def learn(self, text: tuple[int, ...], start: int) -> None:
        """Note what each token from `start` on has followed."""
        if len(self._next) > _MOST_CONTEXTS:
            self._next.clear()
        for size in _CONTEXTS:
            for place in range(max(start, size), len(text)):
                self._next[text[place - size : place]] = text[place]

    def draft(self, text: tuple[int, ...], least: float, most: int) -> tuple[list[Guess], int]:
        """Guesses, and how many of them are all right with at least the probability `least`.

        One more is guessed than is worth a check, so that a poor record can improve at no cost.
        """
        guesses: list[Guess] = []
        context, chance, n_likely = text[-_CONTEXTS[0] :], 1.0, 0
        while len(guesses) == n_likely and (guess := self._guess(context)):
            guesses.append(guess)
            context = (*context, guess.token)
            chance *= self._right[guess.matched] / self._made[guess.matched]
            n_likely += chance >= least and n_likely < min(most, _LONGEST_DRAFT)
        return guesses, n_likely

    def record(self, guesses: list[Guess], written: Sequence[int]) -> None:
        for guess, token in zip(guesses, written, strict=False):
            self._made[guess.matched] += 1
            self._right[guess.matched] += guess.token == token

    def _guess(self, context: tuple[int, ...]) -> Guess | None:
        for size in _CONTEXTS:
            if size <= len(context) and (token := self._next.get(context[-size:])) is not None:
                return Guess(token, size)
        return None
