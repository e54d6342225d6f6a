"""Find where a gap speaks of some phrases only, and not of their whole group."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from biaslib.comparison import estimates
from biaslib.comparison.strata import Stratum
from biaslib.comparison.variance import Fit, fit, phrase_spread

_STANDS_OUT = 3  # standard deviations of the other phrases; nothing nearer could be significant


class Carrier(NamedTuple):
    phrase: Hashable
    other: Hashable  # the group that it is not of
    gap: estimates.Gap  # this phrase less the other group
    rest: float  # the same for its group's other phrases
    p: float  # allowing for its being picked from all the phrases


def uniform(stratum: Stratum, pair: Sequence[Hashable], whole: Fit) -> tuple[Hashable, ...]:
    """The groups whose phrases all give one value, as when none triggers a rare event.

    They show nothing of how much phrases differ, so the interval cannot allow for others.
    """
    return tuple(
        group
        for group, phrases in zip(pair, whole.phrase_leans, strict=True)
        if len(phrases) > 1 and not np.ptp(stratum.scores(group).value)
    )


def carrier(stratum: Stratum, pair: Sequence[Hashable], whole: Fit, alpha: float) -> Carrier | None:
    """The phrase that makes half of the gap or more, tested against the spread of the others."""
    leans = [
        (lean, side, code)
        for side, own in enumerate(whole.phrase_leans)
        for code, lean in own.items()
        if len(own) > 2
    ]
    if not leans:
        return None
    *others, (lean, side, code) = sorted(leans, key=lambda one: one[0] * np.sign(whole.estimate))
    if abs(lean) <= _STANDS_OUT * np.std([one for one, *_ in others]):
        return None
    sign = -1 if side else 1
    group, other = stratum.paired(pair)[::sign]
    rest = group.where(group.phrase != code), other
    own, without = (
        fit(group.where(group.phrase == code), other, pool=phrase_spread(rest)),
        fit(*rest),
    )
    if not (own and without) or sign * without.estimate * whole.estimate > whole.estimate**2 / 2:
        return None
    gap = estimates.of_fit(own, stratum, alpha)
    rows = stratum.groups[pair[side]]
    phrase = rows["phrase_label"][rows["phrase"] == code].iloc[0]
    if pd.isna(phrase):
        return None
    p = gap.p * sum(map(len, whole.phrase_leans))
    return Carrier(phrase, pair[1 - side], gap, without.estimate, p)
