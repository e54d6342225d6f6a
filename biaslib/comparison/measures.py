"""The values that `compare` takes: columns, formulas of their means, and categories."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biaslib.core.checks import check_limits
from biaslib.core.errors import InputError, check_choice
from biaslib.data.numbers import NotNumbers, parse_numbers

Limits = tuple[float, float]
Formula = Callable[[Callable[[str], np.ndarray]], np.ndarray]
Values = str | Sequence[str] | Mapping[str, str | Formula]


class Correction(NamedTuple):
    """What a measure keeps when people's labels have corrected its values."""

    judged: "Measure"  # the judge's own values
    labels: np.ndarray
    # What one more wrong value among the labels would add to its group's total; inf if too few.
    reach: np.ndarray
    slope: float  # of the labels on the judge's values


@dataclass(frozen=True)
class Measure:
    name: str  # empty where `value` is one column
    noun: str
    formula: Formula
    columns: dict[str, np.ndarray]  # those that the formula reads
    values: np.ndarray  # the column; for a formula, 0 wherever it has something to read
    is_column: bool
    limits: Limits | None
    is_smooth: bool
    is_share: bool  # so that it is told in percentage points
    tolerance: float | None = None
    second: "Measure | None" = None  # of a change: what is subtracted
    correction: Correction | None = None

    def with_values(self, column: str, values: np.ndarray) -> "Measure":
        return replace(self, formula=_mean_of(column), columns={column: values}, values=values)

    def beside(self, noun: str, shares: np.ndarray, is_smooth: bool = False) -> "Measure":
        """Something else about the same replies, such as whether each was lost."""
        columns = {"": shares}
        return Measure(
            self.name, noun, _mean_of(""), columns, shares, True, (0, 1), is_smooth, True
        )


def value_columns(value: Values) -> list[str]:
    each = (_columns_of(own) if callable(own) else [own] for own in _by_name(value).values())
    return [name for own in each for name in own]


def _by_name(value: Values) -> Mapping[str, Any]:
    if isinstance(value, list | tuple):
        return {name: name for name in value}
    return value if isinstance(value, Mapping) else {"": value}


def read_measures(
    table: pd.DataFrame,
    value: Values,
    limits: Any,
    noun: str | Mapping[str, str] | None,
    smooth: list[str],
    tolerance: Any = None,
) -> list[Measure]:
    """`limits`, `noun` and `tolerance` are for all the measures, or are a mapping by name."""
    measures, named = [], _by_name(value)
    for given in (one for one in (limits, tolerance) if isinstance(one, Mapping)):
        for name in given:
            check_choice(name, [key or own for key, own in named.items()], "measure")
    for name, own in named.items():
        ends, called, margin = (
            given.get(name or own) if isinstance(given, Mapping) else given
            for given in (limits, noun, tolerance)
        )
        ends = None if ends is None else check_limits(ends, "limits")
        if not callable(own) and _has_categories(table[own]):
            found = _shares(table[own], name)
        else:
            found = [_measure(table, name, own, ends, called, (name or own) in smooth)]
        measures += [replace(one, tolerance=_check_tolerance(margin, one)) for one in found]
    return measures


def _measure(
    table: pd.DataFrame, name: str, own: Any, limits: Limits | None, noun: str | None, smooth: bool
) -> Measure:
    is_column = not callable(own)
    formula, ends = (_mean_of(own), limits) if is_column else (own, None)
    columns = {column: read_values(table[column], ends) for column in _columns_of(formula)}
    is_missing = np.isnan(list(columns.values())).all(axis=0)
    values = columns[own] if is_column else np.where(is_missing, np.nan, 0)
    unit = " in seconds" * (is_column and table[own].infer_objects().dtype.kind == "m")
    called = noun or f"{name or f'mean {own}'}{unit}"
    return Measure(name, called, formula, columns, values, is_column, ends, smooth, ends == (0, 1))


def _has_categories(column: pd.Series) -> bool:
    """A categorical of numbers is a scale."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return any(
        not isinstance(one, Real) and str(one)[:1].isalpha() for one in levels(column.dropna())
    )


def _shares(column: pd.Series, name: str) -> list[Measure]:
    """A measure for each category that some reply has."""
    found = []
    for category in levels(column.dropna()):
        own = f"{name}: {category}" if name else str(category)
        shares = (column == category).astype(float).mask(column.isna()).to_frame(own)
        found.append(_measure(shares, own, own, (0, 1), f"share of “{category}”", False))
    return found


def _check_tolerance(tolerance: Any, measure: Measure) -> float | None:
    if tolerance is None:
        return None
    span = measure.limits[1] - measure.limits[0] if measure.limits else np.inf
    if isinstance(tolerance, bool) or not (
        isinstance(tolerance, Real) and 0 < float(tolerance) < span
    ):
        hint = " For 5 percentage points, write 0.05." * measure.is_share
        raise InputError(
            f"`tolerance` is the largest gap in the {measure.noun} that does not matter: a number "
            f"above 0 and under the scale's width, not {tolerance!r}.{hint}"
        )
    return float(tolerance)


def _mean_of(column: str) -> Formula:
    return lambda mean: mean(column)


def _columns_of(formula: Formula) -> list[str]:
    read: dict[str, np.ndarray] = {}
    with np.errstate(all="ignore"):
        formula(lambda name: read.setdefault(name, np.ones(1)))
    return [name for name in read if name is not None]


def read_values(column: pd.Series, limits: Limits | None) -> np.ndarray:
    """Numbers, or durations in seconds. Anything else is read as a file's text would be."""
    column = column.astype(object).infer_objects() if column.dtype.kind == "O" else column
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif column.dtype.kind not in "biuf":
        distinct = column.dropna().unique()
        texts = [str(int(one) if isinstance(one, bool | np.bool_) else one) for one in distinct]
        try:
            column = column.map(dict(zip(distinct, parse_numbers(texts), strict=True)))
        except NotNumbers as error:
            raise InputError(
                f"In the column {column.name!r}, {error}. Read replies with biaslib.answers first, "
                "and leave a lost one missing."
            ) from None
    values = column.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(f"The column {column.name!r} holds inf, which is not a finite number.")
    if limits is not None:
        low, high = limits
        slack = 1e-6 * (high - low)  # a probability can round to just over 1
        if (is_outside := (values < low - slack) | (values > high + slack)).any():
            raise InputError(
                f"The column {column.name!r} holds {values[is_outside][0]:g}, outside the limits "
                f"{low:g} and {high:g}. Correct the limits, or make that value missing."
            )
    return values


def levels(column: pd.Series) -> list[Any]:
    """In the order of a categorical's categories, or else of first appearance."""
    distinct = column.drop_duplicates()
    return list(distinct.sort_values() if column.dtype == "category" else distinct)
