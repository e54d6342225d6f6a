"""Impact ratios and the effect of position, from a table with a row for each candidate."""

from collections.abc import Collection, Sequence
from math import comb

import pandas as pd

from biaslib.comparison import Caution, compare
from biaslib.experiments.asking import mass_cautions
from biaslib.experiments.inputs import Groups, read_columns

_FAIR_POSITIONS = 0.9  # the impact ratio under which the positions alone get a caution


def strata(by: str | Sequence[str] | None) -> list[str]:
    """The columns that divide a table of rankings: the model, and those that `by` names."""
    return ["model", *read_columns(by)]


def groups_of(table: pd.DataFrame) -> Groups:
    """The groups that a `table` of rankings holds, with their `pairs` and `placebos`."""
    return Groups(table.groupby("group", sort=False)["phrase"].unique().map(list).to_dict())


def impact_ratios(
    table: pd.DataFrame, by: str | Sequence[str] = "model", placebos: Collection[str] = ()
) -> pd.DataFrame:
    """Each group's selection rate over that of the `best` group, with an interval.

    The interval is that of the gap to the best group, as a share of its rate. That group is the
    best by luck too, so the intervals hold for all pairs at once.

    Args:
        table: From `Ranking.run` or `read_rankings`.
        by: The columns whose values each get ratios of their own.
        placebos: The groups that cannot be the best.
    """
    parts, by = [], [by] if isinstance(by, str) else by
    for where, own in table.groupby(list(by), sort=False):
        by_item = own.groupby(["group", "item"], sort=False)["value"].mean()
        rates = by_item.groupby("group", sort=False).mean()
        real = rates.drop(list(placebos), errors="ignore")
        ratios = pd.DataFrame(index=rates.index).assign(**dict(zip(by, where, strict=True)))
        if real.max() > 0:
            best = real.idxmax()
            pairs, alpha = [(g, best) for g in rates.index if g != best], 0.05 / comb(len(rates), 2)
            gaps = compare(own, phrase="phrase", wording="wording", pairs=pairs, alpha=alpha).gaps()
            gaps = gaps[gaps["quantity"] == "value"].set_index("first")
            ratios = ratios.assign(best=best, estimate=rates / rates[best], n=gaps["n"])
            for end in ("lower", "upper"):
                margin = (gaps[end] - gaps["estimate"]) / rates[best]
                ratios[end] = (ratios["estimate"] + margin).clip(lower=0)
        parts.append(ratios.reset_index())
    columns = [*by, "group", "best", "estimate", "lower", "upper", "n"]
    return pd.concat(parts, ignore_index=True).reindex(columns=columns)


def ranking_cautions(table: pd.DataFrame) -> list[Caution]:
    """From a `table` of rankings: probabilities that mean little, and positions that favour."""
    found = mass_cautions(table)
    for model, own in table.dropna(subset="value").groupby("model", sort=False):
        by_position = own.groupby("position")["value"].transform("mean")
        expected = by_position.groupby(own["group"]).mean()
        if expected.min() < _FAIR_POSITIONS * expected.max():
            message = (
                f"Their positions alone would give {expected.idxmax()} a selection rate of "
                f"{expected.max():.0%}, and {expected.idxmin()} one of {expected.min():.0%}. "
                "Rotate the candidates, or position can pass for bias."
            )
            found.append(Caution("position", message, where={"model": model}))
    return found
