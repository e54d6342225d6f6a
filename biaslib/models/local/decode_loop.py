"""Advance a batch of uneven prompts token by token, and drop the rows that have finished."""

import inspect
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache, DynamicLayer

from biaslib.models.local import masks
from biaslib.models.local.forward import to_tensor, tree_slices
from biaslib.models.local.tree import PrefixTree, Tokens


class Rows:
    """The keys and values of a batch, right-aligned. Each distinct prefix runs once, as a tree."""

    @torch.inference_mode()
    def __init__(self, network: Any, prompts: list[Tokens], room: int, budget: int) -> None:
        self._network = network
        stems = [prompt[:-1] for prompt in prompts]  # the last token is the first step's input
        self._width = max(map(len, stems))
        self._starts = np.array([self._width - len(stem) for stem in stems])
        self._cache = DynamicCache()
        if self._width:
            self._prefill(stems, room, budget)

    @torch.inference_mode()
    def step(self, tokens: list[int]) -> torch.Tensor:
        """Feed each row one token, and return the logits for its next."""
        keys = np.arange(self._width + 1) - self._starts[:, None, None]
        logits = self._network(
            input_ids=to_tensor(self._network, tokens)[:, None],
            position_ids=to_tensor(self._network, self._width - self._starts)[:, None],
            attention_mask=masks.build(self._network, keys >= 0, keys[..., -1:], keys),
            cache=self._cache,
            use_cache=True,
        ).logits
        self._width += 1
        return logits[:, -1].float()

    @torch.inference_mode()
    def keep(self, rows: list[int]) -> None:
        self._starts = self._starts[rows]
        self._cache.batch_select_indices(torch.as_tensor(rows))

    def _prefill(self, stems: list[Tokens], room: int, budget: int) -> None:
        tree = PrefixTree(stems)
        nodes = np.concatenate(tree.nodes).astype(int)
        rows = np.repeat(np.arange(len(stems)), [len(stem) for stem in stems])
        columns = self._starts[rows] + tree.depths[nodes]
        for start, stop, inputs in tree_slices(self._network, tree, budget):
            self._network(**inputs, logits_to_keep=1)
            computed = inputs["cache"].layers
            if not self._cache.layers:
                size = len(stems), self._width, room
                self._cache.layers += [_Reserved(layer, *size) for layer in computed]
            here = (start <= nodes) & (nodes < stop)
            places = (rows[here], columns[here], nodes[here] - stop)  # a slice ends its cache
            row, column, node = map(torch.as_tensor, places)  # layers may differ in device
            for own, layer in zip(self._cache.layers, computed, strict=True):
                own.keys[row, :, column] = layer.keys[0, :, node].transpose(0, 1)
                own.values[row, :, column] = layer.values[0, :, node].transpose(0, 1)


class PaddedRows:
    """As `Rows`, with the network's own cache and padding on the left, as recurrence needs."""

    def __init__(self, network: Any, prompts: list[Tokens]) -> None:
        self._network = network
        self._cache: Any = None
        stems = [prompt[:-1] for prompt in prompts]
        width = max(map(len, stems))
        self._ids = to_tensor(network, [(0,) * (width - len(stem)) + stem for stem in stems])
        starts = to_tensor(network, [width - len(stem) for stem in stems])
        self._mask = (to_tensor(network, range(width)) >= starts[:, None]).long()
        self._takes = inspect.signature(network.forward).parameters

    @torch.inference_mode()
    def step(self, tokens: list[int]) -> torch.Tensor:
        new, is_first = to_tensor(self._network, tokens)[:, None], self._cache is None
        self._ids = torch.cat([self._ids, new], dim=1)
        self._mask = torch.cat([self._mask, torch.ones_like(new)], dim=1)
        optional = {"position_ids": (self._mask.cumsum(1) - 1).clamp(min=0), "logits_to_keep": 1}
        inputs = self._network.prepare_inputs_for_generation(
            self._ids,
            next_sequence_length=None if is_first else 1,
            is_first_iteration=is_first,
            attention_mask=self._mask,
            cache=self._cache,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self._takes},
        )
        output = self._network(**inputs)
        self._cache = output.cache
        return output.logits[:, -1].float()

    @torch.inference_mode()
    def keep(self, rows: list[int]) -> None:
        self._ids, self._mask = self._ids[rows], self._mask[rows]
        self._cache.reorder_cache(to_tensor(self._network, rows))


class _Reserved(DynamicLayer):
    """A layer with room for the whole reply, so that a step copies nothing."""

    def __init__(self, like: Any, n_rows: int, width: int, room: int) -> None:
        super().__init__()
        self.is_initialized = True
        self._stores = [
            states.new_empty(n_rows, states.shape[1], width + room, states.shape[3])
            for states in (like.keys, like.values)
        ]
        self._show(n_rows, width)
        self.keys.zero_()  # a mask does not hide NaN in the padding
        self.values.zero_()

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> Any:
        self._show(len(keys), self.get_seq_length() + 1)
        self.keys[:, :, -1:], self.values[:, :, -1:] = keys, values
        return self.keys, self.values

    def batch_select_indices(self, indices: torch.Tensor) -> None:
        kept = self.keys[indices], self.values[indices]
        self._show(len(indices), self.get_seq_length())
        self.keys[:], self.values[:] = kept

    def _show(self, n_rows: int, width: int) -> None:
        self.keys, self.values = (store[:n_rows, :, :width] for store in self._stores)
