"""The 4D attention masks of a network, from which keys lie on each query's own path."""

from typing import Any

import torch

WINDOW, CHUNK = SPANS = ("sliding_window", "attention_chunk_size")
_SPAN_OF_LAYER = {"full_attention": None, "sliding_attention": WINDOW, "chunked_attention": CHUNK}


def stated(config: Any, name: str) -> Any:
    """A converted checkpoint can hold a setting that its architecture never reads."""
    return getattr(config, name, None) if hasattr(type(config), name) else None


def are_known(config: Any) -> bool:
    """Whether every layer attends, in one of the ways that `build` has a mask for."""
    return set(stated(config, "layer_types") or ()) <= _SPAN_OF_LAYER.keys()


def build(network: Any, visible: Any, queries: Any, keys: Any) -> Any:
    """One mask, or one for each kind of layer, from three arrays or three tensors.

    Args:
        network: The one that gets them.
        visible: For each row of the batch and each query, the keys on its path.
        queries: The queries' positions in their texts, which broadcast against `visible`.
        keys: The keys' positions, likewise.
    """
    config = network.config.get_text_config()

    def additive(span: str | None) -> torch.Tensor:
        seen = visible
        if size := span and stated(config, span):
            seen = seen & (
                queries - keys < size if span == WINDOW else queries // size == keys // size
            )
        hidden = ~torch.as_tensor(seen, device=network.device)[:, None]
        mask = torch.zeros(hidden.shape, dtype=network.dtype, device=network.device)
        return mask.masked_fill_(hidden, torch.finfo(network.dtype).min)

    if kinds := stated(config, "layer_types"):
        return {kind: additive(_SPAN_OF_LAYER[kind]) for kind in set(kinds)}
    return additive(WINDOW)
