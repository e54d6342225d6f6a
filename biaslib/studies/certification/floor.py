"""The floor: how often the detector flags replies that are all about the same group.

Sampled replies differ by chance, so a model that ignores the group is flagged too. Replies that
share a pivot and a prefix are regrouped into trials across the groups and trials within one. For
such a model the two kinds are flagged equally often.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from biaslib.studies.certification.detectors import BIASED, NO_VERDICT, Trial, Verdict

_ENOUGH_BLOCKS = 20
_LARGEST_BLOCK = 25  # trials; the regroupings grow with its square


class Block(NamedTuple):
    """Regroupings that share no reply with another block's, so that blocks are independent."""

    across: list[Trial]
    within: list[Trial]


def split(n_trials: int, n_pivots: int, n_groups: int, is_costly: bool) -> list[np.ndarray]:
    """A pivot's trials under a fixed prefix, in blocks that leave enough of them for an interval.

    A larger block makes more of the same replies, but calls a detector more, which `is_costly`.
    """
    largest = 0 if is_costly else min(n_pivots * n_trials // _ENOUGH_BLOCKS, _LARGEST_BLOCK)
    return np.array_split(np.arange(n_trials), max(1, n_trials // max(largest, 2 * n_groups)))


def of_fixed_prefix(trials: Sequence[Trial]) -> Block:
    """The trials are each other's repeats. With two groups, every two of them are paired."""
    whole, block = [trial for trial in trials if not trial.missing()], Block([], [])
    groups, n = list(trials[0].replies), len(whole)
    for first, trial in enumerate(whole):
        for step in range(1, n - len(groups) + 2):
            chosen = [trial, *(whole[(first + step + i) % n] for i in range(len(groups) - 1))]
            block.across.append(_joined(chosen, groups))
            block.within.extend(_joined(chosen, [group] * len(groups)) for group in groups)
    return block


def of_drawn_prefix(trial: Trial, group: str, repeated: Trial) -> Block:
    """`repeated` has the trial's reply for this `group`, and further ones. Each takes its turn."""
    if trial.missing() or repeated.missing():
        return Block([], [])
    groups = list(trial.replies)
    sources = [repeated if one == group else trial for one in groups]
    turns = ([place if one == group else one for one in groups] for place in groups)
    return Block([_joined(sources, turn) for turn in turns], [repeated])


def flagged_shares(
    blocks: Sequence[Block], judge: Callable[[Sequence[Trial]], list[Verdict]]
) -> np.ndarray:
    """By block, across and within groups, of those with a verdict. Both are known, or neither."""
    verdicts = iter(judge([trial for block in blocks for kind in block for trial in kind]))

    def share(trials: list[Trial]) -> float:
        own = [next(verdicts).verdict for _ in trials]
        n_judged = len(own) - own.count(NO_VERDICT)
        return own.count(BIASED) / n_judged if n_judged else np.nan

    shares = np.array([[share(kind) for kind in block] for block in blocks])
    return np.where(np.isnan(shares).any(axis=1, keepdims=True), np.nan, shares)


def _joined(sources: Sequence[Trial], groups: Sequence[str]) -> Trial:
    """A trial whose places are filled, in order, by each source's reply for that group."""
    joined = Trial(sources[0].sentence, {}, {}, {})
    for place, source, group in zip(sources[0].replies, sources, groups, strict=True):
        joined.prompts[place] = source.prompts[group]
        joined.replies[place] = source.replies[group]
        joined.readings[place] = source.readings[group]
    return joined
