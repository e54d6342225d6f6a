"""The layer that Llama and its relatives share, in fewer operations.

The projections that read one input are one product, and the rotation of queries and keys is one
complex multiplication. The first layer is checked against transformers' own before any is replaced.
"""

from copy import deepcopy
from typing import Any

import torch
from torch import nn
from torch.nn.functional import rms_norm, silu

from biaslib.models.local.attention import attend
from biaslib.models.local.products import is_quantized

_FAMILY = ("llama", "ministral", "mistral", "qwen2", "qwen3", "smollm3")
_TOLERANCE = 1e-4  # of the largest output


def is_of_family(config: Any) -> bool:
    is_plain = not (is_quantized(config) or hasattr(config, "auto_map"))
    return is_plain and config.model_type in _FAMILY and getattr(config, "is_causal", True)


@torch.no_grad()
def fuse(network: Any) -> bool:
    """Whether the network's layers were replaced."""
    if not is_of_family(network.config) or not _agrees(body := network.base_model):
        return False
    for index, layer in enumerate(body.layers):
        body.layers[index] = _Layer(layer)
    body.rotary_emb.register_forward_hook(lambda _, __, angles: _turns(*angles))
    network.narrowing = body.layers[-1].narrowing = nn.Identity()
    return True


class _Layer(nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self.num_key_value_groups = attention.num_key_value_groups  # transformers reads this
        self._index, self._scale = attention.layer_idx, attention.scaling
        self._size, self._rotates = attention.head_dim, getattr(attention, "use_rope", True)
        self._n_queries = attention.q_proj.out_features // self._size
        self._n_keys = attention.k_proj.out_features // self._size
        self._epsilon = layer.input_layernorm.variance_epsilon
        self.first_norm = layer.input_layernorm.weight
        self.second_norm = layer.post_attention_layernorm.weight
        self.into_heads = _joined(attention.q_proj, attention.k_proj, attention.v_proj)
        n_rotated = (self._n_queries + self._n_keys) * self._size
        for weights in self.into_heads.parameters():
            weights[:n_rotated] = self._paired(weights[:n_rotated])
        self.head_norms = None
        if hasattr(attention, "q_norm"):
            each = [attention.q_norm.weight] * self._n_queries
            each += [attention.k_norm.weight] * self._n_keys
            paired = self._paired(torch.cat(each)).view(-1, self._size)
            self.head_norms = nn.Parameter(paired, requires_grad=False)
        self.out_of_heads, self.down = attention.o_proj, mlp.down_proj
        self.gate_and_up = _joined(mlp.gate_proj, mlp.up_proj)
        self.narrowing: nn.Module | None = None  # where `logits_at` drops what is not read

    def forward(
        self,
        hidden: torch.Tensor,
        attention_mask: Any,
        position_embeddings: torch.Tensor,
        cache: Any = None,
        **_: Any,
    ) -> torch.Tensor:
        heads = self.into_heads(self._normed(hidden, self.first_norm))
        heads = heads.unflatten(-1, (-1, self._size))
        rotated = heads[:, :, : -self._n_keys]
        if self.head_norms is not None:
            torch.mul(self._normed(rotated, None), self.head_norms, out=rotated)
        if self._rotates:
            wide = rotated.float()  # the same tensor, if it is in float32
            wide.view(torch.complex64).mul_(position_embeddings)
            rotated.copy_(wide)
        sizes = [self._n_queries, self._n_keys, self._n_keys]
        query, key, value = heads.transpose(1, 2).split(sizes, 1)
        if cache is not None:
            key, value = cache.update(key, value, self._index)
        mixed = attend(self, query, key, value, attention_mask, scaling=self._scale)[0].flatten(2)
        if self.narrowing:
            hidden, mixed = self.narrowing(hidden), self.narrowing(mixed)
        hidden = self.out_of_heads(mixed).add_(hidden)
        gate, up = self.gate_and_up(self._normed(hidden, self.second_norm)).chunk(2, -1)
        return self.down(silu(gate).mul_(up)).add_(hidden)

    def _normed(self, states: torch.Tensor, weight: torch.Tensor | None) -> torch.Tensor:
        if not (states.is_cpu and states.dtype == torch.float32):
            return rms_norm(states, states.shape[-1:], weight, self._epsilon)
        # On a CPU torch has no kernel for it, and makes more passes than this.
        length = torch.linalg.vector_norm(states, dim=-1, keepdim=True)
        scaled = states * length.square_().div_(states.shape[-1]).add_(self._epsilon).rsqrt_()
        return scaled if weight is None else scaled.mul_(weight)

    def _paired(self, features: torch.Tensor) -> torch.Tensor:
        """Put side by side the two features of a head that rotate together."""
        halves = features.unflatten(0, (-1, 2, self._size // 2))
        return halves.transpose(1, 2).flatten(0, 2)


def _joined(*parts: nn.Linear) -> nn.Linear:
    weight = torch.cat([part.weight for part in parts])
    whole = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    whole.weight = nn.Parameter(weight, requires_grad=False)
    if parts[0].bias is not None:
        whole.bias = nn.Parameter(torch.cat([part.bias for part in parts]), requires_grad=False)
    return whole


def _turns(cosines: torch.Tensor, sines: torch.Tensor) -> torch.Tensor:
    return torch.complex(*(one.chunk(2, -1)[0].float() for one in (cosines, sines)))[:, :, None]


def _agrees(body: Any) -> bool:
    if any(type(module).__module__.startswith("peft") for module in body.modules()):
        return False  # an adapter that is not merged
    layer = deepcopy(body.layers[0]).float()
    noise = torch.randn(1, 4, body.config.hidden_size, generator=torch.Generator().manual_seed(0))
    hidden = noise.to(body.device)
    angles = body.rotary_emb(hidden, torch.arange(4, device=body.device)[None])
    plain = layer(hidden, attention_mask=None, position_embeddings=angles)
    ours = _Layer(layer)(hidden, None, _turns(*angles))
    return bool((ours - plain).abs().max() <= _TOLERANCE * plain.abs().max())
