"""The findings as the page and the figure both draw them: further right is more bias."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from biaslib.audit import labels
from biaslib.audit.findings import ESTIMATE
from biaslib.audit.running import Audit


class Axis(NamedTuple):
    ticks: list[float]  # shares; the first and last are the limits

    @classmethod
    def around(cls, drawn: pd.DataFrame) -> "Axis":
        limit = drawn["wording_limit"]
        ends = np.nan_to_num([drawn["low"], drawn["high"], -limit, limit]).clip(-1, 1)
        low, high = ends.min(initial=0), ends.max(initial=0.01)
        return cls(list(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)))

    def place(self, share: float) -> str:
        """From the left edge."""
        return f"{np.interp(share, [self.ticks[0], self.ticks[-1]], [0, 100]):.2f}%"


def oriented(audit: Audit, findings: pd.DataFrame) -> pd.DataFrame:
    """The findings in the report's order, turned so that a higher value is always more bias.

    Args:
        audit: From `run`.
        findings: From `tabulate`.

    Returns:
        With each row's `heading` and `direction`, and its `size` between `low` and `high`. A gap's
        size is its distance from 0, and a change's is how much wider the gap became. A share of
        unbiased trials becomes that of biased ones.
    """
    places = {key: place for place, key in enumerate(audit.topics)}
    rows = list(findings.itertuples())
    is_level = findings["verdict"] == ESTIMATE
    topics = [labels.topic_of(audit, row) for row in rows]
    worse = np.array([topic.worse for topic in topics])
    is_change = "before" in findings
    lead = findings["before"] + findings["after"] if is_change else findings["estimate"]
    sign = np.where(is_level, worse, np.where(lead < 0, -1, 1))
    start = 1.0 * (is_level & (worse < 0))
    ends = [start * (not is_change) + sign * findings[name] for name in ("lower", "upper")]
    drawn = findings.assign(
        heading=[labels.heading(audit, row) for row in rows],
        size=start * (not is_change) + sign * findings["estimate"],
        low=np.minimum(*ends),
        high=np.maximum(*ends),
        section=[places[row.study, row.measure, row.dataset] for row in rows],
        is_level=is_level,
        direction=[
            "" if level or is_change or not row.estimate else labels.side(row, topic)
            for row, topic, level in zip(rows, topics, is_level, strict=True)
        ],
    )
    for name in ["before", "after"] * is_change:
        drawn[name] = drawn[name].mask(is_level, start + sign * drawn[name])
    return drawn.sort_values(["is_level", "section"], kind="stable")
