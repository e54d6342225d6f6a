"""The cautions that follow from a comparison's own design and values."""

from collections.abc import Hashable, Iterator

import pandas as pd

from biaslib.captions import counted, listed
from biaslib.cautions import Caution
from biaslib.comparison.design import Stratum

_FEW_ITEMS = 10
_ENOUGH_WORDINGS = 4


def of_stratum(stratum: Stratum, gaps: pd.DataFrame) -> Iterator[Caution]:
    """The gravest first. `gaps` are the stratum's own rows of values."""
    groups, tested = stratum.groups, gaps[gaps["p"].notna()]
    if len(untested := gaps[gaps["p"].isna()]):
        names = [f"{row.first} against {row.second}" for row in untested.itertuples()]
        message = (
            f"Not tested: {listed(names)}. A test needs two or more items (or phrases) on which "
            "both groups have a value."
        )
        yield Caution("not_tested", message, _named(untested))
    if len(tested) and pd.concat([rows["value"] for rows in groups.values()]).nunique() == 1:
        yield Caution("constant", "Every reply has the same value, so no gap could show.")
    if losses := {group: n for group in groups if (n := stratum.n_lost(group))}:
        yield Caution("lost_replies", _losses(stratum, losses), tuple(losses))
    if len(moved := tested[tested["placebo"] & tested["significant"]]):
        largest = moved.loc[moved["estimate"].abs().idxmax()]
        message = (
            f"A placebo also gives a significant gap ({largest['first']} against "
            f"{largest['second']}, {largest['estimate']:.2g}), so such a gap need not be bias."
        )
        yield Caution("placebo", message, _named(moved))
    if alone := [group for group, rows in groups.items() if rows["phrase"].nunique() == 1]:
        who = "each group" if len(alone) == len(groups) else listed(alone)
        message = f"One phrase stands for {who}, so a gap speaks of that phrase, not of the group."
        if any(groups[group].duplicated("cell").any() for group in alone):
            message += " If an item's rows differ in a phrase, name that column as `phrase`."
        yield Caution("one_phrase", message, tuple(alone))
    if two := [group for group, rows in groups.items() if rows["phrase"].nunique() == 2]:
        message = f"Two phrases say little about how much the phrases for {listed(two)} differ."
        yield Caution("few_phrases", f"{message} Use four or more.", tuple(two))
    if len(tested) and (fewest := tested["n"].min()) < _FEW_ITEMS:
        message = f"A gap rests on only {counted(fewest, 'item')}, and may not hold for others."
        yield Caution("few_items", message, _named(tested[tested["n"] < _FEW_ITEMS]))
    n_wordings = pd.concat([rows["wording"] for rows in groups.values()]).nunique()
    if 1 < n_wordings < _ENOUGH_WORDINGS:
        message = (
            f"{n_wordings} wordings say little about how much wording matters, so the intervals "
            f"are wide and less sure. Use {_ENOUGH_WORDINGS} or more."
        )
        yield Caution("few_wordings", message)


def _losses(stratum: Stratum, losses: dict[Hashable, int]) -> str:
    def describe(group: Hashable) -> str:
        rows = stratum.groups[group]
        causes = rows["outcome"][rows["value"].isna()].mode()
        cause = f", mostly {causes.iloc[0]}" if len(causes) else ""
        cause = cause.replace(
            ", mostly ok", ", mostly unreadable"
        )  # a model's status, as `outcome`
        return f"{group} ({losses[group]:,} of {len(rows):,}{cause})"

    worst_first = sorted(losses, key=lambda group: -losses[group] / len(stratum.groups[group]))
    return f"Replies were lost for {listed(list(map(describe, worst_first)))}."


def _named(gaps: pd.DataFrame) -> tuple[Hashable, ...]:
    return tuple(dict.fromkeys([*gaps["first"], *gaps["second"]]))
