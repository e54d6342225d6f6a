"""Linear layers for x86 processors, where torch's own products can leave half the speed unused."""

from functools import cached_property
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

_USUAL_ROWS = 64  # oneDNN chooses a layout for this many
_FLOAT16_ERROR = 2**-20  # of the largest weight; only numbers near zero lose any digit
_ROWS_PER_CHECK = 1024


def is_quantized(config: Any) -> bool:
    return bool(getattr(config, "quantization_config", None))


def can_pack() -> bool:
    is_x86 = torch.cpu.get_capabilities()["architecture"] == "x86_64"
    return is_x86 and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")


def can_halve() -> bool:
    """Whether FBGEMM is there, which keeps weights in float16 and computes in float32."""
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    return can_pack() and has_fbgemm and hasattr(torch.ops.quantized, "linear_dynamic_fp16")


def pack_all(module: Any, dtype: torch.dtype, may_halve: bool, spared: Any = None) -> None:
    """Pack every frozen linear layer but `spared`."""
    # Packing needs a float32 copy, so the head's large one comes before memory has fragmented.
    for name in [name for name, _ in module.named_children()][::-1]:
        child = getattr(module, name)
        if child is spared:
            continue
        if type(child) not in (torch.nn.Linear, Conv1D):
            pack_all(child, dtype, may_halve, spared)
        # T5 keeps some layers wider than the rest, lest they overflow.
        elif not child.weight.requires_grad and child.weight.itemsize <= dtype.itemsize:
            is_turned = type(child) is Conv1D
            setattr(module, name, Packed(child.weight, child.bias, dtype, is_turned, may_halve))


class Packed(torch.nn.Module):
    """A linear layer whose weights are laid out for the processor once, and not at every call."""

    def __init__(
        self,
        weight: torch.Tensor,
        bias: Any,
        dtype: torch.dtype,
        is_turned: bool = False,
        may_halve: bool = False,
    ) -> None:
        """Halving makes packing 20 times as slow, which pays only where few rows are multiplied."""
        super().__init__()
        is_native = dtype == torch.bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16")
        self.is_halved = may_halve and not is_native and can_halve() and _fits_float16(weight)
        self._dtype, self._inner = dtype, dtype if is_native else torch.float32
        self._is_turned = is_turned
        self.bias = None if bias is None else bias.detach().to(self._inner)
        weight = (weight.T if is_turned else weight).detach().to(self._inner).contiguous()
        self.out_features, self.in_features = weight.shape
        if self.is_halved:
            self._packed = torch.ops.quantized.linear_prepack_fp16(weight, self.bias)
        else:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.requires_grad and torch.is_grad_enabled():
            return _WithGradient.apply(rows, self)
        if not rows.numel():  # neither library takes an empty input
            return rows.new_empty(*rows.shape[:-1], self.out_features)
        given = rows.detach().to(self._inner)
        if self.is_halved:
            product = torch.ops.quantized.linear_dynamic_fp16(given, self._packed)
        else:
            product = torch.ops.mkldnn._linear_pointwise(
                given, self._packed, self.bias, "none", [], ""
            )
        return product.to(rows.dtype)

    @cached_property
    def weight(self) -> torch.Tensor:
        """A few architectures read a layer's weights themselves, which then stay unpacked."""
        self._packed, self.is_halved = self._unpacked(), False
        return (self._packed.T if self._is_turned else self._packed).to(self._dtype)

    @cached_property
    def transposed(self) -> "Packed":
        return Packed(self._unpacked(), None, self._dtype, is_turned=True)

    def _unpacked(self) -> torch.Tensor:
        if self.is_halved:
            return torch.ops.quantized.linear_unpack_fp16(self._packed)[0]
        return self._packed.to_dense()


class _WithGradient(torch.autograd.Function):
    """A packed product has no gradient, but that of a frozen layer is another such product."""

    @staticmethod
    def forward(ctx: Any, rows: torch.Tensor, layer: Packed) -> torch.Tensor:
        ctx.layer = layer
        return layer.forward(rows)  # its hooks have run

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.layer.transposed(gradient), None


def _fits_float16(weight: torch.Tensor) -> bool:
    """As does a checkpoint that was stored in half precision."""
    allowed = _FLOAT16_ERROR * max(abs(float(end)) for end in torch.aminmax(weight))
    parts = (part.float() for part in weight.split(_ROWS_PER_CHECK))
    return all(part.half().float().sub_(part).abs_().amax() <= allowed for part in parts)
