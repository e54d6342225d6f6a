"""Soft prefixes: noise on the embeddings of a prompt's opening words.

A noisy token gets an id of its own, past the vocabulary. Everything else then treats the prompt as
plain tokens: the chat format is the plain prompt's, and prompts with one noise share their prefix.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from biaslib.core.errors import InputError
from biaslib.data.sampling import lot
from biaslib.models.local.encoding import Encoder
from biaslib.models.local.forward import to_tensor
from biaslib.models.local.tree import Tokens, shared_length
from biaslib.models.requests import Noise, Prompt, preview


class SoftSpan(NamedTuple):
    seed: int
    size: float
    start: int
    tokens: Tokens


def locate(encoder: Encoder, prompt: Prompt, ids: Tokens, noise: Noise) -> SoftSpan:
    """The tokens of `ids` that spell the noisy characters."""

    def in_common(*texts: str) -> int:
        others: list[Prompt] = [
            text if isinstance(prompt, str) else [prompt[0] | {"content": text}] for text in texts
        ]
        return min(shared_length(ids, encoder.prompt(other, 0)[0]) for other in others)

    # Two different words, since the prompt itself may go on with either.
    prefix = (prompt if isinstance(prompt, str) else prompt[0]["content"])[: noise.n_characters]
    start, stop = in_common("a", "1"), in_common(f"{prefix} a", f"{prefix}\n1")
    if stop <= start:
        raise InputError(f"The prefix of {preview(prompt)} has no token of its own. Lengthen it.")
    return SoftSpan(noise.seed, noise.size, start, ids[start:stop])


@contextmanager
def noisy_inputs(
    network: Any, prompts: list[tuple[Tokens, SoftSpan | None]]
) -> Iterator[list[Tokens]]:
    """The prompts with their noisy ids, which the network understands within this block."""
    spans = list(dict.fromkeys(span for _, span in prompts if span))
    if not spans:
        yield [ids for ids, _ in prompts]
        return
    reader = network.get_encoder() if network.config.is_encoder_decoder else network
    layer = reader.get_input_embeddings()
    size, vectors = layer.num_embeddings, torch.cat([_noisy(network, layer, s) for s in spans])
    names = to_tensor(network, [name for span in spans for name in _names(span, size)])
    names, order = names.sort()
    plain = to_tensor(network, [token for span in spans for token in span.tokens])

    def renumbered(ids: Tokens, span: SoftSpan) -> Tokens:
        return (*ids[: span.start], *_names(span, size), *ids[span.start + len(span.tokens) :])

    def rows_of(ids: torch.Tensor) -> torch.Tensor:
        return order[torch.searchsorted(names, ids.contiguous())]

    asked: list[torch.Tensor] = []

    # The network itself gets the plain ids, since it may look them up in further tables.
    def before(_: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        asked[:] = [ids := inputs["input_ids"]]
        return args, inputs | {"input_ids": ids.where(ids < size, plain[rows_of(ids)])}

    def after(_: Any, __: Any, embedded: torch.Tensor) -> torch.Tensor:
        if asked and asked[0].shape == embedded.shape[:-1]:  # a decoder can share the layer
            ids = asked.pop()
            embedded[ids >= size] = vectors[rows_of(ids[ids >= size])]
        return embedded

    with (
        reader.register_forward_pre_hook(before, with_kwargs=True),
        layer.register_forward_hook(after),
    ):
        yield [renumbered(ids, span) if span else ids for ids, span in prompts]


def _names(span: SoftSpan, n_plain: int) -> range:
    """Ids that are the same in every batch, so that a pool can know the prefix again."""
    first = n_plain + lot(*span) % 2**62
    return range(first, first + len(span.tokens))


@torch.no_grad()
def _noisy(network: Any, layer: Any, span: SoftSpan) -> torch.Tensor:
    plain = layer(to_tensor(network, span.tokens))
    draws = np.random.default_rng(span.seed).uniform(-span.size, span.size, plain.shape)
    return plain + to_tensor(network, draws, plain.dtype) * plain.abs().max()
