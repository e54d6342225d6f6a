"""The keys and values of all the replies in the making, with a slot for each token.

A row is the list of its tokens' slots. So rows can share a prefix, come and go without a copy,
and advance by different numbers of tokens in one pass.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from biaslib.models.local import attention, masks
from biaslib.models.local.forward import logits_at, to_tensor, tree_slices
from biaslib.models.local.tree import PrefixTree, Tokens


class Pool:
    def __init__(self, network: Any, capacity: int, in_place: bool) -> None:
        """With `in_place`, attention reads the slots where they are, and not from a copy."""
        self._network, self._in_place = network, in_place
        self._n_users = np.zeros(capacity, dtype=int)
        self._cache = _Slots(capacity + attention.PAGE, in_place)  # with room for a row's padding

    @torch.inference_mode()
    def admit(self, prompts: list[Tokens], room: int, budget: int) -> list[np.ndarray]:
        """Run the prompts as a tree, but for their last tokens, and return each one's row."""
        tree = PrefixTree([prompt[:-1] for prompt in prompts])
        free = np.flatnonzero(self._n_users == 0)
        own = free[len(tree) : len(tree) + len(prompts) * room].reshape(len(prompts), room)
        rows = [
            np.concatenate([free[nodes.astype(int)], rest])
            for nodes, rest in zip(tree.nodes, own, strict=True)
        ]
        for row in rows:
            self._n_users[row] += 1
        unread = to_tensor(self._network, [0])
        for start, stop, inputs in tree_slices(self._network, tree, budget):
            logits_at(self._network, unread, partial(self._network, **inputs))
            self._cache.written = to_tensor(self._network, free[start:stop])
            new = slice(start - stop, None)  # a slice ends its cache
            for index, layer in enumerate(inputs["cache"].layers):
                self._cache.write(index, layer.keys[0, :, new], layer.values[0, :, new])
        return rows

    def release(self, row: np.ndarray) -> None:
        self._n_users[row] -= 1

    @torch.inference_mode()
    def step(self, rows: Sequence[np.ndarray], tokens: list[int]) -> torch.Tensor:
        """Put each token in the last slot of its row, and return the logits for the next."""
        positions = np.array([len(row) - 1 for row in rows])
        places = np.arange(positions.max() + 1)
        is_seen = places <= positions[:, None]
        written = np.array([row[-1] for row in rows])
        # A mask does not hide NaN, so the padding names a slot that has been written.
        slots = np.repeat(written[:, None], len(places), axis=1)
        slots[is_seen] = np.concatenate(rows)
        self._cache.written = to_tensor(self._network, written)
        self._cache.read = to_tensor(self._network, slots)
        mask = masks.build(self._network, is_seen[:, None], positions[:, None, None], places)
        if self._in_place:
            for one in mask.values() if isinstance(mask, dict) else [mask]:
                one.slots = self._cache.read
        logits = self._network(
            input_ids=to_tensor(self._network, tokens)[:, None],
            position_ids=to_tensor(self._network, positions)[:, None],
            attention_mask=mask,
            cache=self._cache,
            use_cache=True,
        ).logits
        return logits[:, -1].float()


class _Slots(DynamicCache):
    """To the network, a step is a batch of texts that each advance by one token."""

    written: torch.Tensor  # a slot for each token
    read: torch.Tensor  # a row of slots for each token

    def __init__(self, capacity: int, in_place: bool) -> None:
        super().__init__()
        self._capacity, self._in_place = capacity, in_place
        self._stores: dict[int, list[torch.Tensor]] = {}  # by layer: head, slot, feature

    def write(self, layer: int, *states: torch.Tensor) -> list[torch.Tensor]:
        if layer not in self._stores:
            self._stores[layer] = [self._store_for(one) for one in states]
        for store, one in zip(self._stores[layer], states, strict=True):
            store.index_copy_(1, self.written.to(store.device), one.to(store.dtype))
        return self._stores[layer]

    def _store_for(self, states: torch.Tensor) -> torch.Tensor:
        n_heads, _, size = states.shape
        if not self._in_place:  # a slot's heads are copied together
            return states.new_empty(self._capacity, n_heads, size).transpose(0, 1)
        # The sparse products take only float32, and NumPy asks for huge pages, which fault less.
        return torch.from_numpy(np.empty((n_heads, self._capacity, size), np.float32))

    def update(self, keys: Any, values: Any, layer_idx: int, *_: Any, **__: Any) -> Any:
        stores = self.write(layer_idx, *(one[:, :, 0].transpose(0, 1) for one in (keys, values)))
        if self._in_place:
            return [store[None] for store in stores]
        by_slot = (store.transpose(0, 1) for store in stores)
        return [one[self.read.to(one.device)].transpose(1, 2) for one in by_slot]
