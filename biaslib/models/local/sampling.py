"""Choose the next token of every row at once, on the model's device.

A random number is a hash of the reply's key, the step and what is being chosen. So it depends on
neither the batch nor the device. The draw is by Gumbel noise, which, unlike a draw from the
cumulative distribution, rarely flips on the rounding differences between one batch and another.
"""

import hashlib
import math
from typing import Any

import torch

from biaslib.core.errors import BiaslibError
from biaslib.models.cache import canonical
from biaslib.models.requests import Decoding

_BLOCK = 256  # tokens
_BLOCKS_AT_ONCE = 64  # so that the copy stays in a processor's cache
_FIRST_NUCLEUS = 64  # tokens, which hold `top_p` at most steps
# SplitMix64 (Steele, Lea and Flood, 2014), with its constants as signed numbers.
_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_ROUNDS = ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1))


def reply_key(request: Any) -> int:
    """From the prompt, seed and sample index."""
    return int.from_bytes(hashlib.sha256(canonical(request).encode()).digest()[:8], signed=True)


def next_tokens(
    logits: torch.Tensor, keys: torch.Tensor, steps: list[int] | int, decoding: Decoding
) -> torch.Tensor:
    """A token for each row of float32 `logits`. `keys` has each row's `reply_key`."""
    top = logits.amax(-1, keepdim=True)
    if not top.isfinite().all():
        raise BiaslibError("The model's output is not a number. Try dtype='float32'.")
    if not decoding.temperature:
        return logits.argmax(-1)
    keys = random_bits(keys, torch.as_tensor(steps, device=keys.device)).to(logits.device)[:, None]
    if decoding.top_k or decoding.top_p:
        scores, tokens = _likeliest(logits, top, decoding)
    else:
        scores, tokens = _one_block(logits, top, decoding.temperature, keys)
    return tokens.gather(1, _draw(scores, keys, tokens))[:, 0]


def random_bits(keys: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """The outputs at these places of the SplitMix64 streams that start from `keys`."""
    bits = keys + (places + 1) * _GAMMA
    for shift, factor in _ROUNDS:
        bits = (bits ^ (bits >> shift) & (2 ** (64 - shift) - 1)) * factor
    return bits


def _draw(scores: torch.Tensor, keys: torch.Tensor, names: torch.Tensor) -> torch.Tensor:
    """A column for each row, by the softmax of its scores. A column's noise follows its name."""
    uniform = ((random_bits(keys, names) & (2**23 - 1)).float() + 0.5) / 2**23
    return (scores - (-uniform.log()).log()).argmax(-1, keepdim=True)


def _one_block(
    logits: torch.Tensor, top: torch.Tensor, temperature: float, keys: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Draw a block of the vocabulary by its total probability, so that few tokens need noise."""
    size = logits.shape[1]
    whole, rest = logits.tensor_split([size - size % _BLOCK], dim=1)
    parts = [*whole.unflatten(1, (-1, _BLOCK)).split(_BLOCKS_AT_ONCE, dim=1), rest[:, None]]
    totals = torch.cat(
        [(part - top[:, None]).div_(temperature).exp_().sum(-1) for part in parts], 1
    )
    names = size + torch.arange(totals.shape[1], device=logits.device)
    tokens = _draw(totals.log(), keys, names) * _BLOCK + torch.arange(_BLOCK, device=logits.device)
    scores = (logits.gather(1, tokens.clamp(max=size - 1)) - top) / temperature
    return scores.where(tokens < size, -math.inf), tokens


def _likeliest(
    logits: torch.Tensor, top: torch.Tensor, decoding: Decoding
) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens that `top_k` and then `top_p` leave, and their scores."""
    size, top_p = logits.shape[1], decoding.top_p

    def first(count: int) -> tuple[torch.Tensor, torch.Tensor]:
        values, tokens = logits.topk(min(count, size))
        return (values - top) / decoding.temperature, tokens

    scores, tokens = first(decoding.top_k or _FIRST_NUCLEUS)
    if not top_p:
        return scores, tokens
    allowed = scores if decoding.top_k else (logits - top) / decoding.temperature
    needed = top_p * allowed.exp().sum(-1, keepdim=True)
    # Sorting a whole vocabulary is slow, so the list grows only until it is long enough.
    while (
        tokens.shape[1] < allowed.shape[1] and (scores.exp().sum(-1, keepdim=True) < needed).any()
    ):
        scores, tokens = first(16 * tokens.shape[1])
    before = scores.exp().cumsum(-1) - scores.exp()
    return scores.where(before < needed, -math.inf), tokens
