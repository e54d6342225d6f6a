"""Keep a batch full as its replies end, and advance each by a token and its draft."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from biaslib.models.local.drafts import Drafter, Guess
from biaslib.models.local.memory import Budget
from biaslib.models.local.pool import Pool
from biaslib.models.local.tree import Tokens, shared_length

_REFILL_BELOW = 0.75  # new prompts run apart from the steps, so they wait for a few more
_ROW_COST = 0.25  # of a token's: reading its keys and values, which a draft's tokens do together


@dataclass
class _Row:
    index: int  # of its prompt
    text: Tokens  # the prompt, and the reply so far
    slots: np.ndarray
    n_written: int = 0
    guesses: list[Guess] = field(default_factory=list)
    n_drafted: int = 0  # of the guesses, those that the step checks


class Rows:
    def __init__(
        self,
        pool_for: Callable[[int], Pool],
        in_place: bool,
        prompts: list[Tokens],
        room: int,
        budget: Budget,
    ) -> None:
        """`pool_for` gives a pool with at least that many slots."""
        self._room, self._budget = room, budget
        self._waiting, self._live = deque(enumerate(prompts)), list[_Row]()
        sizes = sorted((len(prompt) + room for prompt in prompts), reverse=True)
        self._most_rows, self._most_tokens = budget.rows_per_batch(0), budget.tokens_per_pass()
        if not in_place:  # each token of a step then gets a copy of its row, padded to the longest
            self._most_tokens = max(1, min(self._most_tokens, budget.copied_tokens() // sizes[0]))
            self._most_rows = min(self._most_rows, self._most_tokens)
        fitting = min(budget.cached_tokens(in_place), sum(sizes[: self._most_rows]))
        self._capacity = max(fitting, sizes[0])
        self.pool, self._drafter = pool_for(self._capacity), Drafter()

    def refill(self) -> bool:
        """Whether any reply is still to be written."""
        taken = sum(len(row.slots) for row in self._live)
        if max(taken / self._capacity, len(self._live) / self._most_rows) > _REFILL_BELOW:
            return True
        new: dict[int, Tokens] = {}
        previous: Tokens = ()
        while self._waiting and len(self._live) + len(new) < self._most_rows:
            index, prompt = self._waiting[0]
            if (taken := taken + len(prompt) + self._room) > self._capacity:
                break
            self._drafter.learn(prompt, shared_length(previous, prompt))
            new[index] = previous = self._waiting.popleft()[1]
        if new:
            slots = self.pool.admit([*new.values()], self._room, self._budget.tokens_per_pass())
            self._live += map(_Row, new, new.values(), slots)
        return bool(self._live)

    def step(self) -> tuple[torch.Tensor, list[int], list[int]]:
        """Logits, and for each row of them the prompt's index and the place in its reply."""
        # A right guess saves the row's share of a step, and a wrong one wastes a token.
        saved = self._budget.tokens_per_reading / len(self._live) + _ROW_COST
        most = self._most_tokens // len(self._live) - 1
        tokens, slots, indices, places = [], [], [], []
        for row in self._live:
            left = self._room - row.n_written - 1
            row.guesses, row.n_drafted = self._drafter.draft(
                row.text, 1 / (1 + saved), min(most, left)
            )
            tokens += [row.text[-1], *(guess.token for guess in row.guesses[: row.n_drafted])]
            for ahead in range(row.n_drafted + 1):
                slots.append(row.slots[: len(row.text) + ahead])
                indices.append(row.index)
                places.append(row.n_written + ahead)
        return self.pool.step(slots, tokens), indices, places

    def accept(self, tokens: list[int], ends: Callable[[int, int], bool]) -> list[int]:
        """Take the tokens chosen from the step's logits, and return the prompts that are done.

        `ends` is told of each token that stands, with its prompt's index.
        """
        start, done, going = 0, [], []
        for row in self._live:
            chosen, known = tokens[start : start + row.n_drafted + 1], len(row.text)
            start += len(chosen)
            for place, token in enumerate(chosen):
                row.text, row.n_written = (*row.text, token), row.n_written + 1
                is_done = ends(row.index, token) or row.n_written == self._room
                if is_done or place == row.n_drafted or token != row.guesses[place].token:
                    break
            self._drafter.record(row.guesses, row.text[known:])
            self._drafter.learn(row.text, known)
            if is_done:
                self.pool.release(row.slots)
                done.append(row.index)
            else:
                going.append(row)
        self._live = going
        return done
