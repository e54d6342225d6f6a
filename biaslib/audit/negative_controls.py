"""How often does the rule flag what is not there? Neither check asks a model anything."""

import numpy as np
import pandas as pd

from biaslib.audit.findings import Block, blocks_of, gaps_of
from biaslib.audit.observations import PLACEBO


def shuffle_labels(table: pd.DataFrame, n_runs: int = 500, seed: int = 0) -> pd.DataFrame:
    """The findings of each `run`, in which the phrases are dealt anew to the groups and placebos.

    Each phrase keeps its own effect on the model, so any flag comes from wording alone.

    Args:
        table: An audit's `table`.
        n_runs: The number of shuffles.
        seed: For the shuffles.
    """
    random, labels = np.random.default_rng(seed), ["group", "phrase"]
    blocks = [block for block in blocks_of(table) if (block.rows["kind"] == PLACEBO).any()]
    codes = [block.rows.groupby(labels, sort=False).ngroup().to_numpy() for block in blocks]
    groups = [block.rows.drop_duplicates(labels)["group"].to_numpy() for block in blocks]

    def shuffled(block: Block, code: np.ndarray, names: np.ndarray) -> Block:
        rows = block.rows[["item", "wording", "value"]]
        return block._replace(rows=rows.assign(group=random.permutation(names)[code], phrase=code))

    return _runs([gaps_of(list(map(shuffled, blocks, codes, groups))) for _ in range(n_runs)])


def hold_out_placebos(table: pd.DataFrame) -> pd.DataFrame:
    """The findings of each placebo swap, in a `run` where it counts as two identities.

    `significant` says whether it would be flagged by a test that ignored the phrases.

    Args:
        table: An audit's `table`.
    """
    blocks, runs = blocks_of(table), []
    for name in table["groups"][(table["kind"] == PLACEBO) & (table["side"] == 1)].unique():
        held = [_as_identity(block, name) for block in blocks]
        by_items = gaps_of(held, phrase=None, pool_phrases=False)["flagged"]
        found = gaps_of(held).assign(significant=by_items)
        runs.append(found[found["groups"] == name])
    return _runs(runs)


def _as_identity(block: Block, name: str) -> Block:
    rows = block.rows
    if not (is_held := rows["groups"] == name).any():
        return block
    first, second = rows[is_held].groupby("side")["phrase"].first()
    rows = rows.assign(group=rows["group"].mask(is_held, rows["phrase"]))
    return block._replace(rows=rows, pairs=block.pairs | {name: (first, second)})


def _runs(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(dict(enumerate(frames)), names=["run"]).reset_index("run", drop=False)
