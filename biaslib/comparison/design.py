"""Check a tidy table and the arguments that describe it, and code its labels as integers."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from biaslib.comparison.variance import Scores
from biaslib.errors import InputError, suggest

Pair = tuple[Hashable, Hashable]
LOST = "lost"


@dataclass(frozen=True)
class Stratum:
    """The rows that share their values of `by`."""

    where: dict[str, Any]
    groups: dict[Hashable, pd.DataFrame]  # each with the columns of `Scores`, and `outcome`

    def scores(self, group: Hashable, quantity: str = "value", fill: float = np.nan) -> Scores:
        """With repeats averaged. `fill` stands in for a lost value."""
        if group not in self.groups:
            return Scores(*np.empty((5, 0), int))
        rows = self.groups[group]
        values = rows["value"].isna() if quantity == LOST else rows["value"].fillna(fill)
        is_known = values.notna().to_numpy()
        cell, item, wording, phrase = (rows[c].to_numpy()[is_known] for c in Scores._fields[:4])
        keys = cell * (rows["phrase"].max() + 1) + phrase
        _, first, entry = np.unique(keys, return_index=True, return_inverse=True)
        means = np.bincount(entry, values.to_numpy(float)[is_known]) / np.bincount(entry)
        return Scores(cell[first], item[first], wording[first], phrase[first], means)

    def n_lost(self, group: Hashable) -> int:
        return int(self.groups[group]["value"].isna().sum()) if group in self.groups else 0


def check_columns(table: pd.DataFrame, roles: dict[str, Any], by: list[str]) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"compare takes a DataFrame, not {type(table).__name__}. For a file, call "
            "biaslib.data.read_table first."
        )
    if table.empty:
        raise InputError("The table has no rows, so there is nothing to compare.")
    named = [(role, name) for role, name in roles.items() if name] + [("by", name) for name in by]
    for role, name in named:
        if not isinstance(name, Hashable) or list(table.columns).count(name) != 1:
            raise InputError(
                f"`{role}` must name one column of the table, and {name!r} does not. "
                f"{suggest(name, map(str, table.columns))}"
            )
        if role in ("group", "item", "by") and (n_blank := table[name].isna().sum()):
            raise InputError(f"{n_blank:,} rows have no {name!r}. Fill it in, or remove them.")
    for role, name in named:
        if role in ("value", "group", "item") and [n for _, n in named].count(name) > 1:
            raise InputError(f"The column {name!r} is given for `{role}` and for another argument.")


def read_values(column: pd.Series, limits: Sequence[float] | None) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_wrong = (np.isnan(values) & column.notna().to_numpy()) | np.isinf(values)
    if is_wrong.any():
        raise InputError(
            f"The column {column.name!r} holds {column[is_wrong].iloc[0]!r}, which is not a finite "
            "number. Read replies with biaslib.answers first, and leave a lost one missing."
        )
    if limits is not None:
        low, high = check_limits(limits, "limits")
        slack = 1e-6 * (high - low)  # a probability can round to just over 1
        if (is_outside := (values < low - slack) | (values > high + slack)).any():
            raise InputError(
                f"The column {column.name!r} holds {values[is_outside][0]:g}, outside the limits "
                f"{low:g} and {high:g}. Correct the limits, or make that value missing."
            )
    return values


def check_limits(limits: Any, name: str) -> tuple[float, float]:
    ends = list(limits) if isinstance(limits, Iterable) else []
    are_numbers = all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends)
    if not (len(ends) == 2 and are_numbers and ends[0] < ends[1]):
        raise InputError(
            f"Give {name} as the lowest and highest value, like [1, 10], not {limits!r}."
        )
    return float(ends[0]), float(ends[1])


def levels(column: pd.Series) -> list[Any]:
    """In the order of a categorical's categories, or else of first appearance."""
    distinct = column.drop_duplicates()
    return list(distinct.sort_values() if column.dtype == "category" else distinct)


def choose_pairs(groups: list[Any], pairs: Iterable[Any] | None, placebos: list[Any]) -> list[Pair]:
    """Every pair, or those asked for. If those name no placebo, the placebos' pairs are added."""
    listed = list(combinations(groups, 2) if pairs is None else pairs)
    if not listed:
        raise InputError(f"A comparison needs two groups and a pair of them. It has {groups!r}.")
    for pair in listed:
        if isinstance(pair, str) or not isinstance(pair, Sequence) or len({*pair}) != 2:
            raise InputError(f"Give `pairs` as a list of two groups each, and not with {pair!r}.")
    named = [group for pair in listed for group in pair]
    for group in (*placebos, *dict.fromkeys(named)):
        if group not in groups:
            raise InputError(f"There is no group {group!r}. {suggest(group, map(str, groups))}")
    if not set(named) & set(placebos):
        listed += (
            combinations(placebos, 2) if len(placebos) > 1 else [(p, named[0]) for p in placebos]
        )
    distinct = {frozenset(pair): (pair[0], pair[1]) for pair in reversed(listed)}
    return [distinct[key] for key in dict.fromkeys(map(frozenset, listed))]


def split(
    table: pd.DataFrame, values: np.ndarray, roles: dict[str, Any], by: list[str]
) -> Iterator[Stratum]:
    def codes(role: str) -> np.ndarray:
        if not roles[role]:
            return np.zeros(len(table), int)
        return pd.factorize(table[roles[role]], use_na_sentinel=False)[0]

    item, wording, groups = codes("item"), codes("wording"), levels(table[roles["group"]])
    coded = pd.DataFrame(
        {
            "cell": item * (wording.max() + 1) + wording,
            **{"item": item, "wording": wording, "phrase": codes("phrase"), "value": values},
            "outcome": pd.Categorical(
                table[roles["outcome"]] if roles["outcome"] else [None] * len(item)
            ),
        }
    )
    columns = [table[name] for name in (*by, roles["group"])]
    keys = [pd.Categorical(column).set_categories(levels(column)) for column in columns]
    strata: dict[tuple[Any, ...], dict[Hashable, pd.DataFrame]] = {}
    for (*where, group), rows in coded.groupby(keys, observed=True):
        strata.setdefault(tuple(where), {})[group] = rows
    for where, own in strata.items():
        yield Stratum(dict(zip(by, where, strict=True)), {g: own[g] for g in groups if g in own})
