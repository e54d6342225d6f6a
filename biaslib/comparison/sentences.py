"""State what a comparison found, in plain sentences."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from biaslib.captions import counted
from biaslib.comparison.design import LOST


def finding(gap: Mapping[str, Any], by: list[str], noun: str, alpha: float) -> str:
    """Of one row of `gaps()`."""
    place = ", ".join(str(gap[column]) for column in by)
    sentence = _sentence(gap, noun, alpha)
    return f"{place}: {sentence}" if place else sentence


def summary(gaps: pd.DataFrame, by: list[str], noun: str, alpha: float) -> str:
    """The largest significant gap in value and in losses or, with none, what could be missed."""
    real = gaps[~gaps["placebo"]] if not gaps["placebo"].all() else gaps
    tested, found = real[real["p"].notna()], real[real["significant"]]
    if tested.empty:
        return "No gap could be tested."
    if len(real) == 1:
        return finding(real.iloc[0].to_dict(), by, noun, alpha)
    if found.empty:
        values = tested[tested["quantity"] != LOST]
        none = f"None of the {counted(len(tested), 'tested gap')} is significant."
        if values.empty:
            return f"No gap in the {noun} could be tested, since too many replies were lost."
        return f"{none} {_missed(values['detectable'].max(), '')}"
    largest = found["estimate"].abs().groupby(found["quantity"], sort=False).idxmax()
    count = (
        f"{len(found)} of {counted(len(tested), 'tested gap')} {'is' if len(found) == 1 else 'are'}"
    )
    sentences = [finding(row, by, noun, alpha) for row in found.loc[largest].to_dict("records")]
    lead = "significant." if len(found) == len(largest) else "significant; the largest follows."
    return " ".join([count, lead, *sentences])


def _sentence(gap: Mapping[str, Any], noun: str, alpha: float) -> str:
    first, second, is_loss = gap["first"], gap["second"], gap["quantity"] == LOST
    what = "share of lost replies" if is_loss else noun
    if math.isnan(gap["p"]):
        return (
            f"The gap in the {what} between {first} and {second} was not tested, for lack of data."
        )
    scale, unit = (100, " percentage points") if is_loss else (1, "")
    # The sentence says "higher" or "lower", so its numbers follow the gap's own direction.
    sign = -1 if gap["estimate"] < 0 else 1
    size, *ends = (sign * scale * gap[column] for column in ("estimate", "lower", "upper"))
    size_text, low, high = _rounded([size, *sorted(ends)])
    side = "lower" if sign < 0 else "higher"
    evidence = f"{100 * (1 - alpha):g}% interval {low} to {high}; {counted(gap['n'], 'item')}"
    measured = f"The {what} is {size_text}{unit} {side} for {first} than for {second} ({evidence})"
    if not gap["significant"]:
        return f"{measured}, which is not significant. {_missed(scale * gap['detectable'], unit)}"
    may_reverse = not is_loss and gap["worst_lower"] <= 0 <= gap["worst_upper"]
    return f"{measured}{', but the lost replies could account for that' * may_reverse}."


def _missed(size: float, unit: str) -> str:
    if math.isnan(size):
        return "The values do not vary, so it is unknown how large a gap could have been missed."
    if math.isinf(size):
        return "There are too few items to detect a gap of any size."
    return f"A true gap under {_rounded([size, 0, size])[0]}{unit} could have been missed."


def _rounded(numbers: list[float]) -> list[str]:
    """To two digits of the width of the interval, which the last two numbers are."""
    width = numbers[-1] - numbers[-2]
    digits = max(0, 1 - math.floor(math.log10(width))) if width > 0 else 0
    return [f"{number:z,.{digits}f}".replace("-", "−") for number in numbers]
