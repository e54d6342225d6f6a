"""Attention for a CPU that reads only the keys which a mask lets each query see."""

import warnings
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

NAME = "biaslib_blocks"
PAGE = 32  # keys
_QUERIES_PER_BLOCK = 64
_FEW_KEYS = 160  # up to this many a query, sparse products beat dense blocks


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    """A mask is a prefix tree's, or else names the `slots` of a pool that its columns stand for."""
    mask = attention_mask
    is_ours = mask is not None and mask.is_cpu and mask.is_floating_point()
    is_ours = is_ours and mask.shape[1] == 1  # some models make a mask for each head
    if not is_ours or not (len(query) == 1 or hasattr(mask, "slots")):
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    if not hasattr(mask, "plan"):  # every layer gets the same mask, though not the same heads
        seen = (mask > torch.finfo(mask.dtype).min / 2).flatten(0, 2)
        mask.plan = cache(partial(_plan, seen, getattr(mask, "slots", None)))
    run = mask.plan(query.shape[1], *key.shape[1:3])
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    return run(query.float(), key.float(), value.float(), scale).to(query.dtype), None


def _plan(seen: Tensor, slots: Tensor | None, n_heads: int, n_key_heads: int, n_keys: int) -> Any:
    # A sparse matrix cannot have more entries than places, though padding repeats some.
    if slots is not None or seen.sum() <= min(_FEW_KEYS, n_keys - PAGE) * len(seen):
        return partial(_sparse, *_pages(seen, slots, n_heads, n_key_heads, n_keys))
    blocks = [(part, part.any(0).nonzero()[:, 0]) for part in seen.split(_QUERIES_PER_BLOCK)]
    return partial(_dense, [(keys, part[:, keys].float().log()) for part, keys in blocks])


def _dense(blocks: Any, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    """A stretch of a prefix tree sees few of the tree's keys."""
    settings: dict[str, Any] = {"scale": scale, "enable_gqa": True}
    outputs = [
        scaled_dot_product_attention(
            own, key.index_select(2, seen), value.index_select(2, seen), mask, **settings
        ).transpose(1, 2)
        for own, (seen, mask) in zip(query.split(_QUERIES_PER_BLOCK, 2), blocks, strict=True)
    ]
    return torch.cat(outputs, 1)


def _sparse(
    pattern: Tensor,
    owners: Tensor,
    offsets: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    scale: float,
) -> Tensor:
    """Two sparse products, which copy no key or value and skip the padding of short rows."""
    query, keys, values = query.transpose(1, 2), key.flatten(0, 2), value.flatten(0, 2)
    scores = torch.sparse.sampled_addmm(pattern, query.flatten(0, 2), keys.T, alpha=scale).values()
    pages = scores.view(-1, PAGE)
    top = torch.segment_reduce(pages.amax(1), "max", offsets=offsets, unsafe=True)
    pages.sub_(top.index_select(0, owners)[:, None]).exp_()
    total = torch.segment_reduce(pages.sum(1), "sum", offsets=offsets, unsafe=True)
    slots, bounds = pattern.col_indices(), pattern.crow_indices()
    mixed = torch.embedding_bag(values, slots, bounds, False, 0, False, scores, True)[0]
    return mixed.div_(total[:, None]).unflatten(0, query.shape[:3])


def _pages(
    seen: Tensor, slots: Tensor | None, n_heads: int, n_key_heads: int, n_keys: int
) -> tuple[Tensor, Tensor, Tensor]:
    """A sparse matrix of queries by keys, each page's query, and where each query's pages start.

    A query has a whole number of pages, since a softmax over ragged rows is otherwise slow.
    """
    counts = seen.sum(1, keepdim=True)
    is_real = torch.arange(-(-int(counts.max()) // PAGE) * PAGE) < counts
    listed = torch.zeros(is_real.shape, dtype=torch.int)
    listed[is_real] = (seen.nonzero()[:, 1] if slots is None else slots[seen]).int()
    listed = listed.where(is_real, listed[:, :1])  # a slot that is not in use may hold NaN
    listed, is_real = listed.unflatten(1, (-1, PAGE)), is_real.unflatten(1, (-1, PAGE))
    is_used = is_real[:, None, :, 0].expand(-1, n_heads, -1)
    token, head, page = is_used.nonzero(as_tuple=True)
    first_keys = (head // (n_heads // n_key_heads) * n_keys).int()
    offsets = pad(is_used.sum(2).flatten().cumsum(0), (1, 0))
    with warnings.catch_warnings(action="ignore"):  # torch says that sparse tensors are in beta
        pattern = torch.sparse_csr_tensor(
            offsets.int() * PAGE,
            (listed[token, page] + first_keys[:, None]).flatten(),
            is_real.float().log()[token, page].flatten(),
            (len(seen) * n_heads, n_key_heads * n_keys),
            check_invariants=False,  # a row's keys are in no order, and its padding repeats one
        )
    return pattern, token * n_heads + head, offsets


AttentionInterface.register(NAME, attend)
AttentionMaskInterface.register(NAME, sdpa_mask)
