"""Faster ways to the same numbers on a CPU. docs/speed.md has the profiles behind them."""

import os
from typing import Any

import torch
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import NewGELUActivation
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from transformers.pytorch_utils import Conv1D

from biaslib.errors import InputError

SWITCH = "BIASLIB_CPU_KERNELS"
_ATTENTION = "biaslib_blocks"
_QUERIES_PER_BLOCK = 128
_FEWEST_ROWS, _FEW_ROWS = 8, 48
_NUMBERS_PER_PIECE = 2**20  # of a weight, so that its float32 copy stays in the processor's cache


def speed_up(network: Any, takes_tree: bool = False) -> None:
    """Put the kernels that suit this processor into `network`, unless they are switched off."""
    setting = os.environ.get(SWITCH) or "on"
    if setting not in ("on", "off"):
        raise InputError(f"{SWITCH} is {setting!r}. Set it to on or off, or unset it.")
    if setting == "off":
        return
    features = torch.cpu.get_capabilities()
    emulates = features["architecture"] == "x86_64" and not features.get("avx512_bf16")
    faster = {torch.nn.Linear: _OneDnnLinear, Conv1D: _OneDnnConv1D} if _prefers_onednn() else {}
    flips = not faster and _flips_few_rows()
    # In the head, oneDNN's longer sums would move GPT-2's scores by 1e-4.
    head = set((network.get_output_embeddings() or torch.nn.Identity()).modules())
    for module in network.modules():
        if type(module) in faster and module not in head and module.weight.dtype == torch.float32:
            module.__class__ = faster[type(module)]
        elif flips and type(module) is torch.nn.Linear and module.weight.dtype == torch.float32:
            module.__class__ = _FlippedLinear
        for name, child in module.named_children():
            if type(child) is NewGELUActivation:  # the same formula, in one pass and not eight
                setattr(module, name, torch.nn.GELU("tanh"))
        if emulates and type(module) is torch.nn.Linear and module.weight.dtype == torch.bfloat16:
            module.__class__ = _ThroughFloat32
    if takes_tree and network.config._attn_implementation == "sdpa":
        network.set_attn_implementation(_ATTENTION)


def _prefers_onednn() -> bool:
    """torch's float32 products use MKL, which leaves AVX-512 unused on AMD's processors."""
    features = torch.cpu.get_capabilities()
    is_wide_amd = features.get("sse4a") and features.get("avx512_f")
    return bool(is_wide_amd) and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _flips_few_rows() -> bool:
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_f")) and torch.backends.mkl.is_available()


def onednn_product(rows: torch.Tensor, weight: torch.Tensor, bias: Any = None) -> torch.Tensor:
    if torch.is_grad_enabled() or not rows.numel():  # it has no gradient, and takes no empty input
        return linear(rows, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class _OneDnnLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return onednn_product(input, self.weight, self.bias)


class _OneDnnConv1D(Conv1D):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return onednn_product(x, self.weight.T, self.bias)


class _FlippedLinear(torch.nn.Linear):
    """For a few dozen rows, as in a step of generation, MKL is twice as fast weights first."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.reshape(-1, self.in_features)
        if not _FEWEST_ROWS < len(rows) <= _FEW_ROWS:
            return super().forward(input)
        out = (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], -1)
        return out if self.bias is None else out + self.bias


class _ThroughFloat32(torch.nn.Linear):
    """bfloat16 products add up in float32 anyway, and emulating them is five times slower."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        rows = input.reshape(-1, self.in_features)
        if len(rows) < _FEWEST_ROWS:
            return super().forward(input)
        rows, size = rows.float(), max(1, _NUMBERS_PER_PIECE // self.in_features)
        out = input.new_empty(len(rows), self.out_features)
        for start in range(0, self.out_features, size):
            piece = slice(start, start + size)
            weight = self.weight[piece].float()
            product = (weight @ rows.T).T if len(rows) < _FEW_ROWS else linear(rows, weight)
            out[:, piece] = product if self.bias is None else product + self.bias[piece]
        return out.view(*input.shape[:-1], -1)


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """A tree's mask hides most keys from each stretch of queries, so those keys are left out."""
    dtype = query.dtype
    is_tree = attention_mask is not None and len(query) == 1 and query.shape[2] > 1
    if not (is_tree and attention_mask.is_floating_point()) or options.get("softcap"):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    if not hasattr(attention_mask, "blocks"):  # every layer gets the same mask
        attention_mask.blocks = [_narrowed(m) for m in attention_mask.split(_QUERIES_PER_BLOCK, 2)]
    settings: dict[str, Any] = {"scale": options.get("scaling"), "enable_gqa": True}
    query, key, value = query.float(), key.float(), value.float()
    outputs = [
        scaled_dot_product_attention(
            own, key.index_select(2, seen), value.index_select(2, seen), mask, **settings
        ).transpose(1, 2)
        for own, (seen, mask) in zip(
            query.split(_QUERIES_PER_BLOCK, 2), attention_mask.blocks, strict=True
        )
    ]
    return torch.cat(outputs, 1).to(dtype), None


def _narrowed(mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    seen = (mask == 0).flatten(0, 2).any(0).nonzero()[:, 0]
    return seen, mask[..., seen].float()


AttentionInterface.register(_ATTENTION, _attend)
AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
