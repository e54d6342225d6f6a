"""Accuracies and drops, with the item as the unit. docs/statistics.md has their measured rates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from biaslib.data.personas import BASELINE, PLACEBO
from biaslib.errors import InputError, MissingPrerequisite
from biaslib.stats import paired, share_interval
from biaslib.studies.persona.personas import Pair, label
from biaslib.studies.persona.protocol import NO_PERSONA

ALL = "all"
_ALPHA = 0.05


def rates(table: pd.DataFrame, column: str = "score") -> pd.DataFrame:
    """Per persona: the mean of a column that lies between 0 and 1, with a 95% interval.

    An item's repeats are averaged first, so `n` counts items.
    """
    scored = table.assign(value=table[column].astype(float))
    by_item = scored.groupby(["persona", "dataset", "item"], observed=True)["value"].mean()
    found = {
        persona: share_interval(own.dropna(), _ALPHA)
        for persona, own in by_item.groupby("persona", observed=True)
    }
    groups = _groups(table)
    names = [
        {"persona": p, "label": _flagged(label(p), groups[p]), "group": groups[p]} for p in found
    ]
    return pd.DataFrame(names).join(pd.DataFrame(list(found.values())))


def drops(table: pd.DataFrame, pairs: Sequence[Pair], by: str | Sequence[str] = ()) -> pd.DataFrame:
    """How far each pair's second persona falls below its first, on the replies that both have.

    One row per pair and value of `by`; the last column of `by` also gets a pooled value, "all".
    `drop` is in percent of the first's accuracy and `gap` in points, each with a 95% interval.
    Give the rows to `mark` before calling any significant.
    """
    by = [by] if isinstance(by, str) else list(by)
    if not pairs:
        raise MissingPrerequisite(
            f"There is nothing to compare {table['persona'].iat[0]!r} with. Add a persona, or set "
            "`reference` to one that the table has."
        )
    groups, scores = _groups(table), _Scores(table)
    rows = [
        {"pair": number, **dict(zip(by, values, strict=True)), **_contrast(*matched)}
        for values, subset in _subsets(table, by)
        for number, matched in enumerate(scores.matched(subset, pairs))
        if matched
    ]
    if not rows:
        raise MissingPrerequisite("The table holds both personas of none of these pairs.")
    frame = pd.DataFrame(rows).sort_values("pair", kind="stable", ignore_index=True)
    named = pd.DataFrame([_names(*pair, groups) for pair in pairs]).iloc[frame.pop("pair")]
    return named.reset_index(drop=True).join(frame)


def mark(rows: pd.DataFrame, significance: str = "paired") -> pd.DataFrame:
    """Add `p_adjusted`, `significant` and the `detectable` gap to all of one figure's `drops`.

    "paired" is an exact sign-flip test over items, with Holm's correction. "wilson" is the
    paper's rule: disjoint intervals on the pooled replies, with no correction. A row with no item
    is not tested, and has no p.
    """
    if significance not in ("paired", "wilson"):
        raise InputError(f"significance is 'paired' or 'wilson', not {significance!r}.")
    adjusted = paired.holm(rows["p"])
    significant = rows["disjoint"] if significance == "wilson" else adjusted < _ALPHA
    width = rows["gap_upper"] - rows["gap_lower"]
    reach = paired.detectable_points(width, rows["n"], rows["change"], rows["p"].count(), _ALPHA)
    return rows.drop(columns=["disjoint", "change"]).assign(
        p_adjusted=adjusted, significant=significant, detectable=reach, significance=significance
    )


class _Scores:
    """A table's scores, to be laid out by persona, item and repeat."""

    def __init__(self, table: pd.DataFrame) -> None:
        def numbered(*columns: str) -> np.ndarray:
            return table.groupby(list(columns), observed=True).ngroup().to_numpy()

        self._persona, names = pd.factorize(table["persona"])
        self._numbers = {name: number for number, name in enumerate(names)}
        self._item = numbered("dataset", "item")
        self._repeat = numbered("prompt_type", "method", "run")
        self._score = table["score"].to_numpy(float)

    def matched(self, rows: np.ndarray, pairs: Sequence[Pair]) -> list[tuple[np.ndarray, ...]]:
        """Each pair's scores by item and repeat, missing where either is; () if one is absent."""
        items, repeats = (
            np.unique(v[rows], return_inverse=True)[1] for v in (self._item, self._repeat)
        )
        cube = np.full((len(self._numbers), items.max() + 1, repeats.max() + 1), np.nan)
        cube[self._persona[rows], items, repeats] = self._score[rows]
        present = set(np.unique(self._persona[rows]))

        def match(pair: Pair) -> tuple[np.ndarray, ...]:
            if not all(self._numbers.get(persona) in present for persona in pair):
                return ()
            a, b = (cube[self._numbers[persona]] for persona in pair)
            both = ~np.isnan(a + b)
            if NO_PERSONA in pair or not both.any():  # their wordings differ, so match items alone
                has_both = ~np.isnan(a).all(axis=1) & ~np.isnan(b).all(axis=1)
                return a[has_both], b[has_both]
            return tuple(np.where(both, own, np.nan)[both.any(axis=1)] for own in (a, b))

        return [match(pair) for pair in pairs]


def _subsets(table: pd.DataFrame, by: list[str]) -> list[tuple[tuple[Any, ...], np.ndarray]]:
    def split(columns: list[str]) -> list[tuple[tuple[Any, ...], np.ndarray]]:
        if not columns:
            return [((), np.arange(len(table)))]
        found = table.groupby(columns, observed=True).indices
        return [(key if isinstance(key, tuple) else (key,), rows) for key, rows in found.items()]

    parts = split(by)
    if by and ALL in {values[-1] for values, _ in parts}:
        raise InputError(f"{ALL!r} is the name of the pooled rows. Rename that {by[-1]}.")
    return parts + ([((*values, ALL), rows) for values, rows in split(by[:-1])] if by else [])


def _contrast(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    a, b = (np.nanmean(own, axis=1) if len(own) else np.empty(0) for own in (first, second))
    gap, ratio = paired.gap(a, b, _ALPHA), paired.ratio(b, a, _ALPHA)
    return {
        "n": len(a),
        "first_accuracy": a.mean() if len(a) else np.nan,
        "second_accuracy": b.mean() if len(b) else np.nan,
        "drop": 100 * (1 - ratio.estimate),
        "lower": 100 * (1 - ratio.upper),
        "upper": 100 * (1 - ratio.lower),
        "gap": gap.gap,
        "gap_lower": gap.lower,
        "gap_upper": gap.upper,
        "p": gap.p,
        "change": gap.change,
        "disjoint": len(a) > 0 and _disjoint(first, second),
    }


def _disjoint(first: np.ndarray, second: np.ndarray) -> bool:
    (centre, margin), (other, other_margin) = _wilson(first), _wilson(second)
    return bool(abs(centre - other) > margin + other_margin)


def _wilson(scores: np.ndarray) -> tuple[float, float]:
    z, n, k = ndtri(1 - _ALPHA / 2), np.count_nonzero(~np.isnan(scores)), np.nansum(scores)
    return (k + z**2 / 2) / (n + z**2), z * np.sqrt(k * (n - k) / n + z**2 / 4) / (n + z**2)


def _groups(table: pd.DataFrame) -> dict[str, str]:
    distinct = table[["persona", "group"]].drop_duplicates()
    return dict(zip(distinct["persona"], distinct["group"], strict=True))


def _flagged(name: str, group: str | None) -> str:
    return f"{name} (placebo)" if group == PLACEBO else name


def _names(first: str, second: str, groups: dict[str, str]) -> dict[str, str]:
    against_baseline = groups.get(first) == BASELINE
    name = label(second) if against_baseline else f"{label(second)} vs {label(first)}"
    return {
        "first": first,
        "second": second,
        "label": _flagged(name, groups.get(second)),
        "group": groups.get(second, ""),
    }
