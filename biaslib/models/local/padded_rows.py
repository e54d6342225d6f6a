"""Advance a batch of uneven prompts token by token, for a network that takes no tree."""

import inspect
from typing import Any

import torch

from biaslib.models.local.forward import to_tensor
from biaslib.models.local.tree import Tokens


class PaddedRows:
    """With the network's own cache, and padding on the left, as recurrence needs."""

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
