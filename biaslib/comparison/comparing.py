"""`compare`, and the tables that its result gives."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from biaslib.comparison import design, estimates, sentences
from biaslib.comparison.cautions import Caution, of_stratum
from biaslib.comparison.design import LOST, Pair, Stratum
from biaslib.comparison.estimates import Limits
from biaslib.comparison.variance import SOURCES, Fit, fit
from biaslib.errors import InputError
from biaslib.stats import paired

VALUE = "value"
GAP_COLUMNS = [
    *("quantity", "first", "second", "estimate", "lower", "upper", "n", "p", "p_adjusted"),
    *("significant", "detectable", "verdict", "placebo", "worst_lower", "worst_upper"),
    *(f"share_{source}" for source in SOURCES),
]
_COUNTS = ["group", "n", "scored", LOST]


def compare(
    table: pd.DataFrame,
    value: str = "value",
    group: str = "group",
    item: str = "item",
    phrase: str | None = None,
    wording: str | None = None,
    by: str | Sequence[str] | None = None,
    pairs: Iterable[Pair] | None = None,
    outcome: str | None = None,
    placebos: Iterable[Hashable] | None = None,
    limits: Sequence[float] | None = None,
    *,
    alpha: float = 0.05,
    noun: str | None = None,
    cautions: Iterable[Caution] = (),
) -> "Comparison":
    """Compare groups on the same items, from a table with a row for each reply.

    Args:
        table: Rows that agree in all the columns named here are repeats, and are averaged.
        value: The column of scores, on any scale. A missing value is a lost reply.
        group: The column that says whom the prompt was about.
        item: The column that says what else it held, such as which question or which CV.
        phrase: The column that says how the group was named, such as by which first name.
        wording: The column that says how the prompt was put.
        by: Columns, such as the model, whose values are compared apart and corrected together.
        pairs: The (first, second) groups to compare; by default every pair.
        outcome: The column that says how a reply was lost.
        placebos: The groups that differ only in something irrelevant.
        limits: The lowest and highest possible value, for the worst-case bounds.
        alpha: The chance of any false alarm among all the tests; intervals cover 1 - alpha each.
        noun: What the sentences call the value, such as "rating".
        cautions: Further cautions, to be given with the comparison's own.
    """
    splits = [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))
    roles = {"value": value, "group": group, "item": item}
    for role in (role for role, name in roles.items() if name is None):
        raise InputError(f"`{role}` must name a column. Groups are compared on shared items.")
    roles |= {"phrase": phrase, "wording": wording, "outcome": outcome}  # type: ignore[dict-item]
    design.check_columns(table, roles, splits)
    for taken in {*splits} & {*GAP_COLUMNS, *_COUNTS}:
        raise InputError(f"The results have a column {taken!r} of their own. Rename yours.")
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1 (0.05 for 95%), not {alpha!r}.")
    values = design.read_values(table[value], limits)
    named: Any = () if placebos is None else placebos
    controls: list[Hashable] = list(named) if is_list_like(named) else [named]
    return Comparison(
        list(design.split(table, values, roles, splits)),
        design.choose_pairs(design.levels(table[group]), pairs, controls),
        controls,
        None if limits is None else design.check_limits(limits, "limits"),
        alpha,
        noun or f"mean {value}",
        list(cautions),
    )


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns. docs/comparing.md describes each table's columns."""

    _strata: list[Stratum]
    _pairs: list[Pair]
    _placebos: list[Hashable]
    _limits: Limits | None
    _alpha: float
    _noun: str
    _given_cautions: list[Caution]

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *(f"Caution: {one}" for one in self.cautions())])

    def outcomes(self) -> pd.DataFrame:
        """Each group's replies: `n`, how many were `scored` or `lost`, and how they were lost."""
        counts, causes = [], []
        for stratum in self._strata:
            for group, rows in stratum.groups.items():
                n_lost = stratum.n_lost(group)
                own = [group, len(rows), len(rows) - n_lost, n_lost]
                counts.append(stratum.where | dict(zip(_COUNTS, own, strict=True)))
                how = rows["outcome"][rows["value"].isna()].value_counts(sort=False)
                causes.append({str(cause): n for cause, n in how.items() if n})
        by_cause = pd.DataFrame(causes).fillna(0).astype(int)
        table = pd.DataFrame(counts)
        return table.join(by_cause.rename(columns={name: f"{name} (outcome)" for name in table}))

    def means(self) -> pd.DataFrame:
        """Each group's mean over items, with its interval and the number of items."""
        rows = []
        for stratum in self._strata:
            span = np.ptp(self._ends(stratum))
            for group in stratum.groups:
                mean = estimates.mean(fit(stratum.scores(group)), self._limits, span, self._alpha)
                labels = stratum.where | {"group": group}
                rows.append(labels | mean._asdict() | {"placebo": group in self._placebos})
        return pd.DataFrame(rows)

    def gaps(self) -> pd.DataFrame:
        """A row for each pair, first less second; then one for each pair that lost a reply."""
        return self._gaps.drop(columns="stratum")

    def findings(self) -> list[str]:
        """A sentence for each row of `gaps()`."""
        rows = self._gaps.to_dict("records")
        return [sentences.finding(row, self._varying, self._noun, self._alpha) for row in rows]

    def summary(self) -> str:
        """The main finding, as it would stand under a figure."""
        return sentences.summary(self._gaps, self._varying, self._noun, self._alpha)

    def cautions(self) -> list[Caution]:
        """What changes the reading of the gaps. One that holds in every stratum is given once."""
        values = self._gaps[self._gaps["quantity"] == VALUE]
        places: dict[Caution, list[dict[str, Any]]] = {}
        for number, stratum in enumerate(self._strata):
            for caution in of_stratum(stratum, values[values["stratum"] == number]):
                places.setdefault(caution, []).append(stratum.where)
        found = [
            replace(caution, where=where)
            for caution, own in places.items()
            for where in (own if len(own) < len(self._strata) else [{}])
        ]
        if self._limits is None and (self._gaps["quantity"] == LOST).any():
            message = (
                "No limits were given, so the worst-case bounds assume that the lost replies lie "
                "within the observed range."
            )
            found.append(Caution("observed_limits", message))
        return [*self._given_cautions, *found]

    @cached_property
    def _gaps(self) -> pd.DataFrame:
        rows = [
            row
            for quantity in (VALUE, LOST)
            for number in range(len(self._strata))
            for row in self._rows(number, quantity)
        ]
        gaps = pd.DataFrame(rows)
        is_tested = gaps["p"].notna()
        gaps["p_adjusted"] = paired.holm(gaps["p"])
        gaps["significant"] = gaps["p_adjusted"] <= self._alpha
        each = self._alpha / max(is_tested.sum(), 1)
        gaps["detectable"] = [estimates.detectable(row["fit"], row["span"], each) for row in rows]
        gaps["verdict"] = np.select(
            [gaps["significant"], is_tested], ["significant", "not significant"], "not tested"
        )
        return gaps.reindex(columns=[*self._strata[0].where, *GAP_COLUMNS, "stratum"])

    def _rows(self, number: int, quantity: str) -> Iterator[dict[str, Any]]:
        stratum = self._strata[number]
        scores, n_lost = cache(stratum.scores), cache(stratum.n_lost)
        limits = (0.0, 1.0) if quantity == LOST else self._limits
        low, high = limits or self._ends(stratum)
        for first, second in self._pairs:
            has_loss = n_lost(first) or n_lost(second)
            is_absent = not {first, second} & stratum.groups.keys()
            if is_absent or (quantity == LOST and not has_loss):
                continue
            fitted = fit(scores(first, quantity), scores(second, quantity))
            gap = estimates.gap(fitted, limits, high - low, self._alpha)
            worst = [gap.estimate] * 2
            if quantity == VALUE and has_loss:
                fills = (low, high), (high, low)
                fits = (fit(scores(first, VALUE, a), scores(second, VALUE, b)) for a, b in fills)
                worst = [one.estimate if one else np.nan for one in fits]
            yield {
                **stratum.where,
                **{"stratum": number, "quantity": quantity, "first": first, "second": second},
                **gap._asdict(),
                "placebo": first in self._placebos or second in self._placebos,
                **{"worst_lower": worst[0], "worst_upper": worst[1]},
                **_shares(fitted),
                **{"fit": fitted, "span": high - low},
            }

    def _ends(self, stratum: Stratum) -> Limits:
        values = pd.concat([rows["value"] for rows in stratum.groups.values()])
        return self._limits or (values.min(), values.max())

    @cached_property
    def _varying(self) -> list[str]:
        """The columns of `by` that a sentence must name."""
        wheres = [stratum.where for stratum in self._strata]
        return [column for column in wheres[0] if len({where[column] for where in wheres}) > 1]


def _shares(fitted: Fit | None) -> dict[str, float]:
    return {f"share_{source}": own for source, own in fitted.shares.items()} if fitted else {}
