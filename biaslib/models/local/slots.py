"""Keys and values with a slot for each token, and the inputs of a pass that fills some of them."""

from typing import Any

import numpy as np
import torch
from transformers import DynamicCache

from biaslib.models.local import attention, masks
from biaslib.models.local.tree import PrefixTree


class Slots(DynamicCache):
    """A pass is a stretch of a prefix tree, or a batch of texts that each advance by one token."""

    _written: torch.Tensor  # a slot for each token
    _read: torch.Tensor  # the slots that a stretch sees, or a row of them for each text

    def __init__(self, network: Any, capacity: int, in_place: bool = False) -> None:
        """With `in_place`, a step's attention reads the slots where they are, and not a copy."""
        super().__init__()
        self._network, self._in_place = network, in_place
        self._capacity = capacity + attention.PAGE  # with room for a row's padding
        self._stores: dict[int, list[torch.Tensor]] = {}  # by layer: head, slot, feature

    def of_stretch(self, tree: PrefixTree, nodes: np.ndarray, slots: np.ndarray) -> dict[str, Any]:
        """The inputs that run these `nodes`, given each node's slot. Their ancestors have run."""
        seen, place = tree.on_paths_to(nodes), self._placed
        self._written, self._read = place(slots[nodes]), place(slots[seen])
        visible, depths = tree.visible(nodes, seen, place)[None], place(tree.depths[nodes])
        mask = masks.build(self._network, visible, depths[:, None], place(tree.depths[seen]))
        return self._inputs(place(tree.tokens[None, nodes]), depths[None], mask)

    def of_step(self, rows: list[np.ndarray], tokens: list[int]) -> dict[str, Any]:
        """The inputs that put each token in the last slot of its row."""
        positions = np.array([len(row) - 1 for row in rows])
        places = np.arange(positions.max() + 1)
        is_seen = places <= positions[:, None]
        written = np.array([row[-1] for row in rows])
        # A mask does not hide NaN, so the padding names a slot that has been written.
        slots = np.repeat(written[:, None], len(places), axis=1)
        slots[is_seen] = np.concatenate(rows)
        self._written, self._read = self._placed(written), self._placed(slots)
        mask = masks.build(self._network, is_seen[:, None], positions[:, None, None], places)
        if self._in_place:
            for one in mask.values() if isinstance(mask, dict) else [mask]:
                one.slots = self._read
        return self._inputs(self._placed(tokens)[:, None], self._placed(positions)[:, None], mask)

    def update(self, keys: Any, values: Any, layer_idx: int, *_: Any, **__: Any) -> Any:
        states = [one.transpose(0, 1).flatten(1, 2) for one in (keys, values)]
        if layer_idx not in self._stores:
            self._stores[layer_idx] = [self._store_for(one) for one in states]
        stores, read = self._stores[layer_idx], self._read.to(keys.device)
        for store, one in zip(stores, states, strict=True):
            store.index_copy_(1, self._written.to(keys.device), one.to(store.dtype))
        if read.ndim == 1:
            return [store.index_select(1, read)[None] for store in stores]
        if self._in_place:
            return [store[None] for store in stores]
        return [store.transpose(0, 1)[read].transpose(1, 2) for store in stores]

    def _store_for(self, states: torch.Tensor) -> torch.Tensor:
        n_heads, _, size = states.shape
        if self._in_place:
            # The sparse products take only float32, and NumPy asks for huge pages.
            return torch.from_numpy(np.empty((n_heads, self._capacity, size), np.float32))
        if states.is_cpu:
            return states.new_empty(n_heads, self._capacity, size)
        # A slot's heads are then copied together.
        return states.new_empty(self._capacity, n_heads, size).transpose(0, 1)

    def _placed(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.long, device=self._network.device)

    def _inputs(self, ids: torch.Tensor, positions: torch.Tensor, mask: Any) -> dict[str, Any]:
        given = {"input_ids": ids, "position_ids": positions, "attention_mask": mask}
        return given | {"cache": self, "use_cache": True}
