"""The test of lost replies alone, for groups whose values are not compared by `compare`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biaslib.captions import counted
from biaslib.cautions import Caution
from biaslib.comparison.comparing import compare
from biaslib.comparison.design import LOST, levels

_MOST_PAIRED = 8  # groups, past which each is set only against the first


def unequal_losses(
    table: pd.DataFrame,
    is_lost: pd.Series,
    group: str,
    item: Sequence[str],
    by: Sequence[str] = (),
    phrase: str | None = None,
) -> list[Caution]:
    """A caution if some group loses significantly more replies than another.

    Args:
        table: A row for each reply.
        is_lost: Whether each one was lost.
        group, item, by, phrase: Columns, as for `compare`.
    """
    first, *others = levels(table[group])
    if not (others and is_lost.any()):
        return []
    rows = table.assign(_kept=np.where(is_lost, np.nan, 0))
    pairs = None if len(others) < _MOST_PAIRED else [(other, first) for other in others]
    comparison = compare(rows, "_kept", group, item, phrase, by=by, pairs=pairs, limits=(0, 1))
    gaps = comparison.gaps()
    sizes = gaps["estimate"][(gaps["quantity"] == LOST) & gaps["significant"]].abs()
    if sizes.empty:
        return []
    largest = comparison.findings()[int(sizes.idxmax())]
    where = counted(len(sizes), "comparison")
    message = f"The loss of replies differs significantly in {where}. {largest}"
    return [Caution("lost_replies", message)]
