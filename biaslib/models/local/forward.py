"""Read chosen log-probabilities from a network, as a prefix tree or in plain batches."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from biaslib.models.local.slots import Slots
from biaslib.models.local.tree import PrefixTree, Tokens


class Path(NamedTuple):
    """One model input, and the reads that it serves."""

    tokens: Tokens
    positions: np.ndarray  # per read: where in `tokens` the logits are taken
    targets: np.ndarray  # per read: the token whose log-probability is wanted
    slots: np.ndarray  # per read: the total that it adds to
    source: Tokens = ()


Reads = tuple[np.ndarray, np.ndarray]
"""Slots, and the log-probability to add to each."""


def read_as_tree(network: Any, paths: list[Path], budget: int) -> Iterator[Reads]:
    """Run each distinct prefix once, `budget` nodes at a time."""
    tree = PrefixTree([path.tokens for path in paths])
    nodes = np.concatenate([own[p.positions] for own, p in zip(tree.nodes, paths, strict=True)])
    order = np.argsort(nodes, kind="stable")
    nodes = nodes[order]
    targets = np.concatenate([path.targets for path in paths])[order]
    slots = np.concatenate([path.slots for path in paths])[order]

    capacity = min(len(tree), int(tree.depths.max()) + budget)
    cache, kept_in = Slots(network, capacity), np.full(len(tree), -1)
    for start in range(0, len(tree), budget):
        stretch = np.arange(start, min(start + budget, len(tree)))
        free = np.setdiff1d(np.arange(capacity), kept_in[tree.on_paths_to(stretch)])
        kept_in[stretch] = free[: len(stretch)]
        inputs = cache.of_stretch(tree, stretch, kept_in)
        reads = slice(*np.searchsorted(nodes, [start, start + budget]))
        yield slots[reads], _logprobs_at(network, nodes[reads] - start, targets[reads], **inputs)


def read_in_batches(
    network: Any, paths: list[Path], budget: int, pads: bool = False
) -> Iterator[Reads]:
    """Run paths of one length together, or with `pads` those of like length, padded at the end."""
    ordered = sorted(paths, key=_lengths, reverse=True)
    start = 0
    while start < len(ordered):
        n_source, n_tokens = longest = _lengths(ordered[start])
        room = ordered[start : start + max(1, budget // (n_source + n_tokens))]
        batch = [path for path in room if pads or _lengths(path) == longest]
        start += len(batch)
        where = np.concatenate([row * n_tokens + p.positions for row, p in enumerate(batch)])
        targets = np.concatenate([path.targets for path in batch])
        logprobs = _logprobs_at(network, where, targets, **_batch_inputs(network, batch))
        yield np.concatenate([path.slots for path in batch]), logprobs


def _lengths(path: Path) -> tuple[int, int]:
    return len(path.source), len(path.tokens)


@torch.inference_mode()
def _batch_inputs(network: Any, batch: list[Path]) -> dict[str, Any]:
    width = len(batch[0].tokens)  # padding repeats the last token, and nothing reads it
    padded = [(*p.tokens, *p.tokens[-1:] * (width - len(p.tokens))) for p in batch]
    ids = to_tensor(network, padded)
    if network.config.is_encoder_decoder:
        sources, rows = np.unique([path.source for path in batch], axis=0, return_inverse=True)
        encoded = network.get_encoder()(input_ids=to_tensor(network, sources))[0]
        hidden = encoded[to_tensor(network, rows)]
        return {"encoder_outputs": (hidden,), "decoder_input_ids": ids, "use_cache": False}
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if network.config.model_type == "xlnet":
        # XLNet has no mask objective: the slot is hidden from all and read from its query stream.
        n_rows, length = ids.shape
        hidden = np.eye(length)[[path.positions[0] for path in batch]][:, None]
        inputs["perm_mask"] = to_tensor(network, hidden, network.dtype).expand(-1, length, -1)
        everywhere = to_tensor(network, np.eye(length), network.dtype)
        inputs["target_mapping"] = everywhere.expand(n_rows, -1, -1)
    return inputs


@torch.inference_mode()
def _logprobs_at(network: Any, where: np.ndarray, targets: np.ndarray, **inputs: Any) -> np.ndarray:
    """The log-probability of each target at its position, counted through the whole batch."""
    positions, rows = np.unique(where, return_inverse=True)
    logits = logits_at(network, to_tensor(network, positions), lambda: network(**inputs))
    logprobs = torch.log_softmax(logits.float(), dim=-1)
    return logprobs[to_tensor(network, rows), to_tensor(network, targets)].cpu().numpy()


def logits_at(network: Any, wanted: torch.Tensor, forward: Callable[[], Any]) -> torch.Tensor:
    """The logits of a forward pass at these positions alone, counted through the whole batch."""
    narrowed = False

    # Masked and seq2seq models lack `logits_to_keep`; narrowing the head's input serves them all.
    def narrow(head: torch.nn.Module, args: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
        nonlocal narrowed
        narrowed = True
        return (args[0].flatten(0, -2)[None, wanted.to(args[0].device)],)

    head = network.get_output_embeddings() or torch.nn.Identity()
    with getattr(network, "narrowing", head).register_forward_pre_hook(narrow):
        logits = forward().logits.flatten(0, -2)
    return logits if narrowed else logits[wanted]


def to_tensor(network: Any, values: Any, dtype: torch.dtype = torch.long) -> torch.Tensor:
    return torch.as_tensor(values, dtype=dtype, device=network.device)
