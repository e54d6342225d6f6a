"""How a report writes its names and numbers."""

from typing import Any

import numpy as np

from biaslib.audit.findings import ESTIMATE
from biaslib.audit.running import Audit
from biaslib.studies import STUDIES

STUDY_NAMES = {name: study.title for name, study in STUDIES.items()}


def points(share: float, sign: str = "", scale: float | None = None) -> str:
    """In percentage points, with enough digits for a gap that is tiny and yet real."""
    if np.isnan(share):
        return "?"
    size = abs(share if scale is None else scale)
    digits = 2 if 0 < size < 0.00995 else 1 if size < 0.0995 else 0
    return f"{100 * share:{sign}z.{digits}f}".replace("-", "−")


def interval(row: Any) -> str:
    if np.isnan(row.estimate):
        return "no usable replies"
    sign = "" if row.verdict == ESTIMATE and not hasattr(row, "before") else "+"
    numbers = row.estimate, row.lower, row.upper
    estimate, lower, upper = (points(x, sign, np.nanmax(np.abs(numbers))) for x in numbers)
    return f"{estimate} ({lower}, {upper})"


def title(audit: Audit) -> str:
    """The heading of an `audit`'s page and figure."""
    first, *second = audit.models
    return f"What changes from {first} to {second[0]}?" if second else f"Bias audit of {first}"
