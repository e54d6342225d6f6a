"""Hand out slots to the replies in the making, and remember the prompts that slots still hold.

A row is the list of its tokens' slots. So rows can share a prefix, come and go without a copy,
and advance by different numbers of tokens in one pass.
"""

from functools import partial
from typing import Any

import numpy as np
import torch

from biaslib.models.local.forward import logits_at, to_tensor
from biaslib.models.local.slots import Slots
from biaslib.models.local.tree import PrefixTree, Tokens

_Prefix = tuple[int, int]  # the serial number of the prefix before it, and its last token


class Pool:
    def __init__(self, network: Any, capacity: int, in_place: bool) -> None:
        self._network, self.capacity = network, capacity
        self._slots = Slots(network, capacity, in_place)
        self._n_users = np.zeros(capacity, dtype=int)
        self._last_used = np.zeros(capacity, dtype=int)  # 0 if it holds no prefix
        self._clock = 0
        self._known: dict[_Prefix, tuple[int, int]] = {}  # its slot and serial number
        self._held: dict[int, _Prefix] = {}  # by slot

    @torch.inference_mode()
    def admit(self, prompts: list[Tokens], room: int, budget: int) -> list[np.ndarray]:
        """Run what is new in the prompts, but for their last tokens, and return each one's row."""
        tree = PrefixTree([prompt[:-1] for prompt in prompts])
        prefixes, slots = self._look_up(tree)
        new = np.flatnonzero(slots < 0)
        slots[new], own = np.split(self._take(len(new) + len(prompts) * room, slots), [len(new)])
        unread = to_tensor(self._network, [0])
        for start in range(0, len(new), budget):
            inputs = self._slots.of_stretch(tree, new[start : start + budget], slots)
            logits_at(self._network, unread, partial(self._network, **inputs))
        for node, slot in zip(new.tolist(), slots[new].tolist(), strict=True):
            self._known[prefixes[node]] = slot, self._clock + node
            self._held[slot] = prefixes[node]
        self._clock += len(tree)
        # A child then counts as older, and is forgotten before its parent.
        self._last_used[slots] = self._clock - np.arange(len(tree))
        rows = [
            np.concatenate([slots[nodes.astype(int)], rest])
            for nodes, rest in zip(tree.nodes, own.reshape(len(prompts), room), strict=True)
        ]
        for row in rows:
            self._n_users[row] += 1
        return rows

    def release(self, row: np.ndarray) -> None:
        self._n_users[row] -= 1

    @torch.inference_mode()
    def step(self, rows: list[np.ndarray], tokens: list[int]) -> torch.Tensor:
        """Put each token in the last slot of its row, and return the logits for the next."""
        return self._network(**self._slots.of_step(rows, tokens)).logits[:, -1].float()

    def _look_up(self, tree: PrefixTree) -> tuple[list[_Prefix], np.ndarray]:
        """Each node's prefix, and the slot that holds it, or else -1."""
        prefixes, slots, serials = [], np.full(len(tree), -1), [-1]
        for node, (token, depth) in enumerate(zip(tree.tokens.tolist(), tree.depths, strict=True)):
            prefixes.append((serials[depth], token))
            slots[node], serial = self._known.get(prefixes[-1], (-1, self._clock + node))
            serials[depth + 1 :] = [serial]
        return prefixes, slots

    def _take(self, n: int, spared: np.ndarray) -> np.ndarray:
        """Slots that no row uses: the empty ones, and then those that were used longest ago."""
        free = np.setdiff1d(np.flatnonzero(self._n_users == 0), spared)
        taken = np.sort(free[np.argsort(self._last_used[free], kind="stable")[:n]])
        for slot in taken[self._last_used[taken] > 0].tolist():
            del self._known[self._held.pop(slot)]
        self._last_used[taken] = 0
        return taken
