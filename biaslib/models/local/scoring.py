"""Score queries: split them into paths, run those, and hand back each query as it completes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from biaslib.models.local import forward
from biaslib.models.local.abilities import Abilities
from biaslib.models.local.encoding import Encoder, Query
from biaslib.models.local.forward import Path

# Bounds the memory of one tree. The prefix at a chunk's edge is the only one that runs twice.
_PATHS_PER_CHUNK = 50_000


def score_queries(
    network: Any, able: Abilities, encoder: Encoder, queries: list[Query], budget: int
) -> Iterator[list[tuple[int, np.ndarray]]]:
    """Yield, after each forward pass, the finished queries' positions and log-probabilities."""
    for chunk in _chunks(queries):
        sizes = [len(queries[index].endings.n_tokens) for index in chunk]
        first_slots = np.cumsum([0, *sizes])
        owners = np.repeat(np.arange(len(chunk)), sizes)
        totals = np.zeros(first_slots[-1])
        unread = np.array([sum(queries[index].endings.n_tokens) for index in chunk])
        paths = [
            path
            for index, first_slot in zip(chunk, first_slots, strict=False)
            for path in _paths(queries[index], first_slot, encoder)
        ]
        for slots, logprobs in _read(network, able, paths, budget):
            np.add.at(totals, slots, logprobs)
            touched, counts = np.unique(owners[slots], return_counts=True)
            unread[touched] -= counts
            done = touched[unread[touched] == 0]
            yield [(chunk[i], totals[first_slots[i] : first_slots[i + 1]]) for i in done]


def _read(network: Any, able: Abilities, paths: list[Path], budget: int) -> Iterator[forward.Reads]:
    by_ability = defaultdict(list)
    for path in paths:
        by_ability[able.at(len(path.tokens) + budget)].append(path)
    for own, alike in by_ability.items():
        if own.takes_tree:
            yield from forward.read_as_tree(network, alike, budget)
        else:
            yield from forward.read_in_batches(network, alike, budget, own.pads_right)


def _chunks(queries: list[Query]) -> Iterator[list[int]]:
    chunk: list[int] = []
    n_paths = 0
    for index in sorted(range(len(queries)), key=lambda i: (queries[i].source, queries[i].ids)):
        chunk.append(index)
        n_paths += len(queries[index].endings.branches)
        if n_paths >= _PATHS_PER_CHUNK:
            yield chunk
            chunk, n_paths = [], 0
    if chunk:
        yield chunk


def _paths(query: Query, first_slot: int, encoder: Encoder) -> Iterator[Path]:
    for branch in query.endings.branches:
        stem, last = query.ids, query.mask_at
        if last is None:
            stem = stem[: len(stem) - branch.rewind] or encoder.start
            last = len(stem) - 1
        slots = first_slot + branch.options
        yield Path(stem + branch.fed, last + branch.steps, branch.targets, slots, query.source)
