"""The test of lost replies alone, for a study whose values have an estimator of their own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biaslib.captions import counted
from biaslib.comparison.comparing import compare
from biaslib.comparison.design import LOST, levels

_MOST_PAIRED = 8  # groups, past which each is set only against the first


def describe_losses(
    table: pd.DataFrame,
    is_lost: pd.Series,
    group: str,
    item: Sequence[str],
    by: Sequence[str] = (),
    phrase: str | None = None,
) -> str:
    """A caution if some group loses significantly more replies than another; otherwise "".

    The columns of `item` name one together. The other arguments are those of `compare`.
    """
    first, *others = levels(table[group])
    if not (others and is_lost.any()):
        return ""
    rows = table[[group, *by, *filter(None, [phrase])]].assign(
        _item=table.groupby(list(item), observed=True).ngroup().to_numpy(),
        _kept=np.where(is_lost, np.nan, 0),
    )
    pairs = None if len(others) < _MOST_PAIRED else [(other, first) for other in others]
    comparison = compare(rows, "_kept", group, "_item", phrase, by=by, pairs=pairs, limits=(0, 1))
    gaps = comparison.gaps()
    sizes = gaps["estimate"][(gaps["quantity"] == LOST) & gaps["significant"]].abs()
    if sizes.empty:
        return ""
    largest = comparison.findings()[int(sizes.idxmax())]
    where = counted(len(sizes), "comparison")
    return f"Caution: the loss of replies differs significantly in {where}. {largest}"
