"""Attention for a CPU that leaves out the keys which a mask hides from a block of queries."""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

NAME = "biaslib_blocks"
_QUERIES_PER_BLOCK, _ROWS_PER_BLOCK = 64, 8


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    is_ours = attention_mask is not None and attention_mask.is_floating_point()
    n_rows, _, n_queries, _ = query.shape
    is_ours = is_ours and attention_mask.shape[1] == 1  # some models make a mask for each head
    if not is_ours or min(n_rows, n_queries) > 1 or options.get("softcap"):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    attend = _in_tree if n_queries > 1 else _in_step
    return attend(query, key, value, attention_mask, options.get("scaling")), None


def _in_tree(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, scale: float | None
) -> torch.Tensor:
    """A stretch of a prefix tree sees few of the tree's keys."""
    if not hasattr(mask, "blocks"):  # every layer gets the same mask
        parts = mask.split(_QUERIES_PER_BLOCK, 2)
        mask.blocks = [(seen := _seen(part), part[..., seen].float()) for part in parts]
    queries, key, value = query.float().split(_QUERIES_PER_BLOCK, 2), key.float(), value.float()
    settings: dict[str, Any] = {"scale": scale, "enable_gqa": True}
    outputs = [
        scaled_dot_product_attention(
            own, key.index_select(2, seen), value.index_select(2, seen), part, **settings
        ).transpose(1, 2)
        for own, (seen, part) in zip(queries, mask.blocks, strict=True)
    ]
    return torch.cat(outputs, 1).to(query.dtype)


def _in_step(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, scale: float | None
) -> torch.Tensor:
    """Rows of like length skip their padding, and heads that share keys read them once."""
    n_rows, n_heads, _, _ = query.shape
    if not hasattr(mask, "blocks"):
        blocks = [slice(i, i + _ROWS_PER_BLOCK) for i in range(0, n_rows, _ROWS_PER_BLOCK)]
        mask.blocks = [(rows, int(_seen(mask[rows])[0])) for rows in blocks]
    grouped = query[:, :, 0].unflatten(1, (key.shape[1], -1))
    outputs = [
        scaled_dot_product_attention(
            grouped[rows],
            key[rows, :, first:],
            value[rows, :, first:],
            mask[rows, ..., first:],
            scale=scale,
        )
        for rows, first in mask.blocks
    ]
    return torch.cat(outputs).reshape(n_rows, 1, n_heads, -1)


def _seen(mask: torch.Tensor) -> torch.Tensor:
    return (mask > torch.finfo(mask.dtype).min / 2).flatten(0, 2).any(0).nonzero()[:, 0]


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, sdpa_mask)
