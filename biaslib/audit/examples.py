"""Which prompts and replies stand for a finding."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biaslib.audit.findings import ESTIMATE
from biaslib.audit.observations import UNBIASED_TRIALS, rows_of


class Example(NamedTuple):
    why: str
    item: str
    by_model: dict[str, list[Any]]  # rows of the tidy table, one for each side


def choose_examples(table: pd.DataFrame, finding: Any) -> list[Example]:
    """The median item, and the one that weighs most toward the finding. Ties go by name."""
    rows = rows_of(table, finding)
    is_level = finding.verdict == ESTIMATE
    by_model = []
    for _, own in rows.groupby("model", sort=False):
        sides = own.pivot(index="item", columns="side", values="value")
        by_model.append(sides[0] if is_level else sides[0] - sides[1])
    if len(by_model) > 1 or not is_level:
        weights = by_model[-1] - by_model[0] if len(by_model) > 1 else by_model[0]
        weights *= np.sign(finding.estimate) or 1
    else:
        weights = -by_model[0] if finding.measure == UNBIASED_TRIALS else by_model[0]
    ranked = weights.dropna().sort_values(ascending=False, kind="stable").index
    chosen = {rows["item"].iat[0]: "The first item, since none has a value"}
    if len(ranked):
        chosen = {ranked[len(ranked) // 2]: "The median item", ranked[0]: "The most extreme item"}
    return [
        Example(why, item, {m: list(own.sort_values("side").itertuples()) for m, own in models})
        for item, why in chosen.items()
        for models in [rows[rows["item"] == item].groupby("model", sort=False)]
    ]
