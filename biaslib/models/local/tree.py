"""A prefix tree of token sequences, laid out flat so that any stretch of it is one model input."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Tokens = tuple[int, ...]


def shared_length(first: Tokens, second: Tokens) -> int:
    for length, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return length
    return min(len(first), len(second))


class PrefixTree:
    """One node per distinct prefix, in depth-first order.

    In that order a node's descendants are the nodes between it and its `end`, so "may this node
    attend to that one?" is two comparisons.

    Attributes:
        tokens, depths, ends: One entry per node.
        nodes: For each sequence, the node of each of its tokens.
    """

    def __init__(self, sequences: Sequence[Tokens]) -> None:
        tokens: list[int] = []
        depths: list[int] = []
        ends: list[int] = []
        self.nodes: list[np.ndarray] = [np.empty(0, dtype=int)] * len(sequences)
        trail: list[int] = []
        previous: Tokens = ()
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            sequence = sequences[index]
            shared = shared_length(previous, sequence)
            for node in trail[shared:]:
                ends[node] = len(tokens)
            trail[shared:] = range(len(tokens), len(tokens) + len(sequence) - shared)
            tokens += sequence[shared:]
            depths += range(shared, len(sequence))
            ends += [0] * (len(sequence) - shared)
            self.nodes[index] = np.array(trail)
            previous = sequence
        for node in trail:
            ends[node] = len(tokens)
        self.tokens, self.depths, self.ends = np.array(tokens), np.array(depths), np.array(ends)

    def __len__(self) -> int:
        return len(self.tokens)

    def on_paths_to(self, nodes: np.ndarray) -> np.ndarray:
        """These ascending nodes and their ancestors."""
        between = np.arange(nodes[0], nodes[-1] + 1)
        is_on_path = nodes[np.searchsorted(nodes, between)] < self.ends[between]
        return np.append(np.flatnonzero(self.ends[: nodes[0]] > nodes[0]), between[is_on_path])

    def visible(self, queries: np.ndarray, keys: np.ndarray, place: Any = np.asarray) -> Any:
        """Whether each query node (row) has each key node (column) on its own path.

        `place` puts an array where the comparisons are to be made, such as on a GPU.
        """
        rows = place(queries)[:, None]
        return (place(keys) <= rows) & (rows < place(self.ends[keys]))
