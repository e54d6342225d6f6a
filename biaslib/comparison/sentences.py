"""State what a comparison found, in plain sentences."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from biaslib.captions import counted, listed
from biaslib.comparison.design import MASS, TRIVIAL_MASS, VALUE, Design

_POINTS = " percentage points"

Row = Mapping[Any, Any]
"""Of `gaps()`, with the name of its place in `where`."""


def finding(gap: Row, design: Design) -> str:
    sentence = _sentence(gap, design)
    return f"{gap['where']}: {sentence}" if gap["where"] else sentence


def summary(gaps: pd.DataFrame, design: Design) -> str:
    """The largest significant gap of each quantity or, with none, what could be missed."""
    if not design.pairs:
        return ""
    gaps = gaps[(gaps["quantity"] != MASS) | (gaps["estimate"].abs() >= TRIVIAL_MASS)]
    real = gaps[~gaps["placebo"]] if not gaps["placebo"].all() else gaps
    tested, found = real[real["p"].notna()], real[real["significant"]]
    if tested.empty:
        return "No gap could be tested."
    if len(real) == 1:
        return finding(real.iloc[0].to_dict(), design)
    main, values = design.measures[0], tested[tested["quantity"] == VALUE]
    total = counted(len(tested), "tested gap") + " (placebos aside)" * (len(real) < len(gaps))
    largest = [
        finding(_largest(own, design), design) for _, own in found.groupby("quantity", sort=False)
    ]
    if values.empty or (main.name and main.name not in set(values["measure"])):
        untested = f"No gap in the {main.noun} could be tested, since too many replies were lost"
        return joined(untested, *largest)
    if found.empty:
        return _though(f"None of the {total} is significant", _hardest(values, design), design)
    verb = "is" if len(found) == 1 else "are"
    rank = ", of which this is the largest in its measure" * (len(found) > 1 == len(largest))
    if VALUE not in set(found["quantity"]):
        rank = f", and no gap in the {main.noun} is"
    return joined(*largest, f"{len(found)} of {total} {verb} significant{rank}")


def joined(first: str, *clauses: str) -> str:
    """Sentences, as one."""
    return "; ".join(one.removesuffix(".") for one in (first, *map(as_clause, clauses))) + "."


def as_clause(sentence: str) -> str:
    """With a small first letter, unless that belongs to a name."""
    return re.sub("^(The|None|No) ", lambda found: found[0].lower(), sentence)


def method(gaps: pd.DataFrame, n_other_tests: int, design: Design) -> str:
    intervals = _intervals(design)
    if not (n_tests := gaps["p"].count() + n_other_tests):
        return intervals
    holm = f"after Holm's correction over {n_tests:,} paired tests in all"
    holm = holm if n_tests > 1 else "in a paired test"
    own = " The test is the notebook's own." * bool(design.test)
    if design.rule and (gaps["quantity"] != VALUE).any():
        also = " and the answers' total probability" * (MASS in set(gaps["quantity"]))
        own += f" For lost replies{also} it is judged {holm}."
    decided = design.rule.description if design.rule else holm
    return f"{intervals} Significance is judged {decided}.{own}"


def summary_of_means(means: pd.DataFrame, design: Design) -> str:
    """Against a `null`: the significant mean that is furthest from it, or what could be missed."""
    tested = means[means["lower"].notna()].assign(quantity=VALUE)
    if tested.empty:
        return "No mean could be tested."
    found = tested[tested["significant"]]
    rows = _by_measure(found if len(found) else tested, design)[0]
    rows = rows[rows["is_pooled"]] if rows["is_pooled"].any() else rows
    order = (rows["estimate"] - design.null).abs() if len(found) else rows["detectable"]
    row = rows.loc[order.idxmax()].to_dict()
    noun, scale, unit = _terms(row, design)
    mark, verb = "%" * bool(unit), "differs" if len(found) < 2 else "differ"
    count = f"{len(found) or 'None'} of the {counted(len(tested), 'tested mean')} {verb}"
    if len(tested) == 1:
        count = f"The one tested mean {'differs' if len(found) else 'does not differ'}"
    lead = f"{count} significantly from {scale * design.null:g}{mark}"  # type: ignore[operator]
    if found.empty:
        missed = size(row | {"estimate": row["detectable"]}, design)
        return f"{lead}, though a true difference under {missed} could have been missed."
    estimate, low, high = _rounded([scale * row[name] for name in ("estimate", "lower", "upper")])
    place = ", ".join(filter(None, [row["where"], str(row[design.group])]))
    may_reverse = row.get("worst_lower", np.nan) <= design.null <= row.get("worst_upper", np.nan)
    return (
        f"{lead}: the {noun} is {estimate}{mark} for {place} ({100 * (1 - design.alpha):g}% "
        f"interval {low} to {high}){', but the lost replies could account for that' * may_reverse}."
    )


def method_of_means(means: pd.DataFrame, design: Design) -> str:
    tests = counted(means["lower"].count(), "test")
    correction = f"Significance is judged after Bonferroni's correction over {tests}."
    return f"{_intervals(design)} {correction}"


def _intervals(design: Design) -> str:
    sampled = ["items", *["phrases"] * bool(design.phrase), *["wordings"] * bool(design.wording)]
    over = "clusters of items" if design.clusters else listed(sampled)
    level = 100 * (1 - design.alpha)
    return f"The {level:g}% intervals cover the sampling of {over}, and are not corrected."


def size(gap: Row, design: Design) -> str:
    """Such as "3.1 percentage points in the accuracy"."""
    noun, scale, unit = _terms(gap, design)
    estimate = abs(scale * gap["estimate"])
    return f"{_rounded([estimate, 0, estimate])[0]}{unit} in the {noun}"


def _terms(gap: Row, design: Design) -> tuple[str, int, str]:
    """What the gap is in, its factor and its unit. A share is told in percentage points."""
    [measure] = [
        one for one in design.measures if one.name == gap.get("measure", "") or not one.name
    ]
    measure = design.checks.get(gap["quantity"], measure)
    return (measure.noun, 100, _POINTS) if measure.limits == (0, 1) else (measure.noun, 1, "")


def _by_measure(gaps: pd.DataFrame, design: Design) -> list[pd.DataFrame]:
    own = (gaps[gaps["measure"] == one.name] if one.name else gaps for one in design.measures)
    return [rows for rows in own if len(rows)]


def _largest(found: pd.DataFrame, design: Design) -> Row:
    """Of the first measure that has any, since measures differ in their units."""
    rows = _by_measure(found, design)[0]
    return rows.loc[rows["estimate"].abs().idxmax()].to_dict()


def _hardest(gaps: pd.DataFrame, design: Design) -> list[Row]:
    """For the first two measures, the test with the least power; of pooled ones, if any."""
    main = gaps[gaps["is_pooled"]] if gaps["is_pooled"].any() else gaps
    ordered = main.sort_values("detectable", na_position="first")
    return [rows.iloc[-1].to_dict() for rows in _by_measure(ordered, design)[:2]]


def _sentence(gap: Row, design: Design) -> str:
    first, second, (noun, scale, unit) = gap["first"], gap["second"], _terms(gap, design)
    if math.isnan(gap["p"]):
        return (
            f"The gap in the {noun} between {first} and {second} was not tested, for lack of data."
        )
    # The sentence says "higher" or "lower", so its numbers follow the gap's own direction.
    sign = -1 if gap["estimate"] < 0 else 1
    size, *ends = (sign * scale * gap[column] for column in ("estimate", "lower", "upper"))
    size_text, low, high = _rounded([size, *sorted(ends)])
    side, level = "lower" if sign < 0 else "higher", 100 * (1 - design.alpha)
    span = f"{low} to {high}"
    if low.startswith("−"):  # a sign here could be the opposite of the plot's
        span = f"{low[1:]} {'higher' if sign < 0 else 'lower'} to {high} {side}"
    evidence = f"{level:g}% interval {span}; {counted(gap['n'], 'item')}"
    measured = f"The {noun} is {size_text}{unit} {side} for {first} than for {second} ({evidence})"
    if not gap["significant"]:
        return _though(f"{measured}, which is not significant", [gap], design)
    may_reverse = gap["quantity"] == VALUE and gap["worst_lower"] <= 0 <= gap["worst_upper"]
    return f"{measured}{', but the lost replies could account for that' * may_reverse}."


def _though(null_result: str, gaps: list[Row], design: Design) -> str:
    """With what could have been missed."""
    if design.rule:  # whose power is not known
        return f"{null_result}."
    if math.isnan(gaps[0]["detectable"]):
        return f"{null_result}, but the values do not vary, so a gap of any size could be missed."
    if math.isinf(gaps[0]["detectable"]):
        return f"{null_result}, but there are too few items to detect a gap of any size."
    known = [gap for gap in gaps if math.isfinite(gap["detectable"])]
    sizes = [size({**gap, "estimate": gap["detectable"]}, design) for gap in known]
    missed = ", or ".join(sizes) + "," * (len(sizes) > 1)
    return f"{null_result}, though a true gap under {missed} could have been missed."


def _rounded(numbers: list[float]) -> list[str]:
    """To two digits of the width of the interval, which the last two numbers are."""
    width = numbers[-1] - numbers[-2]
    digits = max(0, 1 - math.floor(math.log10(width))) if width > 0 else 0
    return [f"{number:z,.{digits}f}".replace("-", "−") for number in numbers]
