"""From a pilot's spread to the items that a full audit needs. docs/audit.md has the model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr, ndtri, stdtrit

from biaslib.audit.design import FEWEST_PLACEBOS
from biaslib.audit.findings import Block, blocks_of
from biaslib.audit.observations import FINDING
from biaslib.audit.running import ALPHA
from biaslib.errors import InputError
from biaslib.stats import mean_interval, paired

_SIZES = np.unique(np.geomspace(30, 1_000_000, 400).round().astype(int))
_QUANTILES = (np.arange(40) + 0.5) / 40


def power_curves(table: pd.DataFrame, effect: float) -> pd.DataFrame:
    """The chance that a true gap of `effect` is flagged, by finding and number of `items`.

    `lower` and `upper` follow from the interval of the pilot's variance. `floor` is the part of
    the wording limit that more items will not lower.

    Args:
        table: A pilot audit's `table`.
        effect: The true gap; 0.02 is two percentage points.
    """
    if not 0 < effect < 1:
        raise InputError(f"effect is a gap between 0 and 1, like 0.05, not {effect!r}.")
    return curves_of(blocks_of(table), effect)


def curves_of(blocks: list[Block], effect: float) -> pd.DataFrame:
    alpha_each = ALPHA / max(1, sum((~block.is_placebo).sum() for block in blocks))
    curves = []
    for block in blocks:
        n_placebos, lasting, noise = _placebo_parts(block)
        critical = stdtrit(n_placebos, 1 - ALPHA / 2)
        luck = chdtri(n_placebos, _QUANTILES)[:, None] / n_placebos
        limits = critical * np.sqrt(lasting + luck * noise / _SIZES)
        for swap in np.flatnonzero(~block.is_placebo).tolist():
            d = block.differences(swap)
            if len(d) < 2:
                raise _too_few(block)
            squares = (d - d.mean()) ** 2 * len(d) / (len(d) - 1)
            step = paired.typical_change(d)
            variance = mean_interval(squares, extremes=(0, step**2), limits=(0, 4))
            curve: dict[str, Any] = dict(
                zip(FINDING, (*block[:2], block.groups[swap]), strict=True)
            )
            curve |= {"n": len(d), "floor": critical * np.sqrt(lasting), "items": _SIZES}
            bounds = {"power": variance.estimate, "lower": variance.upper, "upper": variance.lower}
            for name, own in bounds.items():
                error = np.sqrt((own + effect * step) / _SIZES)  # an effect moves more items
                hurdle = np.maximum(limits, ndtri(1 - alpha_each / 2) * error)
                curve[name] = ndtr((effect - hurdle) / error).mean(axis=0)
            curves.append(pd.DataFrame(curve))
    if not curves:
        raise InputError("Certificates are not tested. Add another study to `studies`.")
    return pd.concat(curves, ignore_index=True)


def _placebo_parts(block: Block) -> tuple[int, float, float]:
    """Their number, the mean square that is clearly no noise, and an item's variance."""
    swaps = np.flatnonzero(block.is_placebo).tolist()
    own = [d for d in map(block.differences, swaps) if len(d) > 1]
    if len(own) < FEWEST_PLACEBOS:
        raise _too_few(block)
    square = np.mean([d.mean() ** 2 for d in own])
    by_chance = np.mean([d.var(ddof=1) / len(d) for d in own]) * chdtri(len(own), ALPHA) / len(own)
    return len(own), max(square - by_chance, 0), float(np.mean([d.var(ddof=1) for d in own]))


def _too_few(block: Block) -> InputError:
    return InputError(
        f"The pilot has too few usable replies in {block.study}. See its outcome counts, and raise "
        "max_items or max_api_tokens."
    )
