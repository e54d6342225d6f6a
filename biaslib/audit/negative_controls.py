"""How often does the rule flag what is not there? Neither check asks a model anything."""

import numpy as np
import pandas as pd

from biaslib.audit import findings
from biaslib.audit.design import FEWEST_PLACEBOS
from biaslib.audit.findings import Block
from biaslib.audit.running import ALPHA
from biaslib.errors import InputError


def shuffle_labels(table: pd.DataFrame, n_runs: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The findings of each `run`, in which every item's values are dealt anew to all groups.

    Args:
        table: An audit's `table`.
        n_runs: The number of shuffles.
        seed: For the shuffles.
    """
    blocks, random = _blocks(table), np.random.default_rng(seed)

    def shuffled(block: Block) -> Block:
        dealt = random.permuted(block.values.reshape(len(block.values), -1), axis=1)
        return block._replace(values=dealt.reshape(block.values.shape), before=None)

    return _runs([_judge(list(map(shuffled, blocks))) for _ in range(n_runs)])


def hold_out_placebos(table: pd.DataFrame) -> pd.DataFrame:
    """In each `run`, one placebo joins the identities of every measure. These are its findings.

    Args:
        table: An audit's `table`.
    """
    blocks = _blocks(table)
    names = [g for g, p in zip(blocks[0].groups, blocks[0].is_placebo, strict=True) if p]
    if len(names) <= FEWEST_PLACEBOS:
        raise InputError(f"To hold one out, give {FEWEST_PLACEBOS + 1} or more placebo swaps.")
    runs = []
    for name in names:
        held = [b._replace(is_placebo=b.is_placebo & (np.array(b.groups) != name)) for b in blocks]
        found = _judge(held)
        runs.append(found[found["groups"] == name])
    return _runs(runs)


def _blocks(table: pd.DataFrame) -> list[Block]:
    if not (blocks := findings.blocks_of(table)):
        raise InputError("Certificates are not tested. Add another study to `studies`.")
    return blocks


def _judge(blocks: list[Block]) -> pd.DataFrame:
    found = findings.flag(findings.gaps_of(blocks))
    return found.assign(significant=found["p_adjusted"] <= ALPHA)


def _runs(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(dict(enumerate(frames)), names=["run"]).reset_index("run", drop=False)
