"""Means, paired changes and spreads with intervals, for any of the study's tables.

A table's `cluster` column, and its `crossed` one if it has one, say what is resampled.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from biaslib.errors import InputError
from biaslib.stats import Estimate, clustered, detectable_effect

_SMOOTH = "forced_choice"  # every other share of a reply can flip, however rarely a sample's do
_WORST = ("worst_lower", "worst_upper")

Formula = Callable[[Callable[[str], np.ndarray]], np.ndarray]
Measures = Sequence[str] | Mapping[str, str | Formula]
"""Columns that lie between 0 and 1, or formulas such as `lambda mean: mean("x") / mean("y")`."""


def summarise(table: pd.DataFrame, measures: Measures, by: Sequence[str]) -> pd.DataFrame:
    """Each `measure`'s `estimate`, `lower`, `upper` and `n`, for each value of `by`.

    `worst_lower` and `worst_upper` are a share's estimate if all its missing values were 0, or 1.
    """
    found = [
        (*keys, name, *_level(rows, measure), *_worst(rows, measure))
        for keys, rows in table.groupby(list(by), sort=False)
        for name, measure in _named(measures).items()
    ]
    return pd.DataFrame(found, columns=[*by, "measure", *Estimate._fields, *_WORST])


def changes(
    table: pd.DataFrame,
    measures: Measures,
    by: Sequence[str],
    across: str,
    baseline: Any,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Each other value of `across` minus the `baseline`, on items that have a value in both."""
    found = []
    for keys, rows in table.groupby(list(by), sort=False):
        base = rows[rows[across] == baseline]
        for value, own in rows[rows[across] != baseline].groupby(across, sort=False):
            if base["item"].duplicated().any() or own["item"].duplicated().any():
                raise InputError(
                    f"An item has several rows for one {across}. Add a column to `by`."
                )
            before = base[base["item"].isin(own["item"])]
            after = own.set_index("item").loc[before["item"]]
            for name, measure in _named(measures).items():
                worst = _worst(after, measure) - _worst(before, measure)[::-1]
                found.append((*keys, value, name, *_change(before, after, measure, alpha), *worst))
    columns = [*by, across, "measure", "baseline", *Estimate._fields, *_WORST]
    result = pd.DataFrame(found, columns=columns).astype(dict.fromkeys(["lower", "upper"], float))
    return result.assign(detectable=detectable_effect(result["lower"], result["upper"], alpha))


def spread(estimates: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The paper's sigma: the population SD of `summarise`'s estimates over independent groups.

    Noise alone gives an SD above 0. So the bounds are sigma, give or take the SD that the groups'
    errors stay under 95 times in 100.
    """
    found = []
    for keys, rows in estimates.groupby([*by, "measure"], sort=False):
        sigma = rows["estimate"].to_numpy().std() if len(rows) > 1 else np.nan
        errors = (rows["upper"] - rows["lower"]).to_numpy() / 2 / ndtri(0.975)
        draws = np.random.default_rng(0).standard_normal((4000, len(rows))) * errors
        margin = np.quantile(draws.std(axis=1), 0.95)
        found.append((*keys, sigma, np.maximum(sigma - margin, 0), sigma + margin, rows["n"].sum()))
    return pd.DataFrame(found, columns=[*by, "measure", *Estimate._fields])


def _named(measures: Measures) -> Mapping[str, str | Formula]:
    return measures if isinstance(measures, Mapping) else {name: name for name in measures}


def _statistic(
    rows: pd.DataFrame, measure: str | Formula
) -> tuple[Callable[[clustered.Mean], np.ndarray], np.ndarray]:
    """The measure as a function of the means, and the rows that it reads."""
    columns: dict[str, np.ndarray] = {}

    def statistic(mean: clustered.Mean) -> np.ndarray:
        def of(column: str) -> np.ndarray:
            if column not in columns:
                columns[column] = rows[column].to_numpy(float)
            return mean(columns[column])

        return of(measure) if isinstance(measure, str) else measure(of)

    with np.errstate(all="ignore"):
        statistic(lambda values: np.ones(1))  # to learn its columns
    return statistic, np.asarray(~np.isnan(list(columns.values())).all(axis=0))


def _clusterings(rows: pd.DataFrame) -> list[np.ndarray]:
    return [rows[name].fillna("").to_numpy() for name in ("cluster", "crossed") if name in rows]


def _level(rows: pd.DataFrame, measure: str | Formula) -> Estimate:
    statistic, is_used = _statistic(rows, measure)
    limits = (0.0, 1.0) if isinstance(measure, str) else None
    if limits and not rows[measure].dropna().between(*limits).all():
        raise InputError(f"{measure} is no share. Give it as `lambda mean: mean({measure!r})`.")
    level = clustered.interval(statistic, _clusterings(rows), is_used, limits)
    return _within(level, 0, 1) if limits else level


def _worst(rows: pd.DataFrame, measure: str | Formula) -> np.ndarray:
    if not isinstance(measure, str) or rows[measure].isna().all():
        return np.full(2, np.nan)
    return np.array([rows[measure].astype(float).fillna(end).mean() for end in (0, 1)])


def _change(
    before: pd.DataFrame, after: pd.DataFrame, measure: str | Formula, alpha: float
) -> tuple[Any, ...]:
    (old, had), (new, has) = _statistic(before, measure), _statistic(after, measure)
    limits = (-1.0, 1.0) if isinstance(measure, str) and measure != _SMOOTH else None
    change = clustered.interval(
        lambda m: new(m) - old(m), _clusterings(before), had & has, limits, alpha
    )
    change = _within(change, -1, 1) if isinstance(measure, str) else change
    return clustered.interval(old, [], had & has).estimate, *change


def _within(found: Estimate, low: float, high: float) -> Estimate:
    lower, upper = np.clip([found.lower, found.upper], low, high)
    return found._replace(lower=lower, upper=upper)
