"""From the tidy table to gaps, and from gaps to flags. docs/audit.md states the rule."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from biaslib.audit.design import FEWEST_PLACEBOS
from biaslib.audit.observations import FINDING, LEVEL, PLACEBO
from biaslib.audit.running import ALPHA
from biaslib.errors import InputError
from biaslib.stats import paired

FLAGGED, WITHIN, ESTIMATE = "flagged", "within the sensitivity to wording", "estimate"
UNTESTED = "too few usable replies to test"
COLUMNS = [*FINDING, "estimate", "lower", "upper", "n", "p_adjusted", "flagged"]
_ROUNDING = 1e-4  # of a float32 score, which depends on its batch


class Block(NamedTuple):
    """All the swaps of one measure."""

    study: str
    measure: str
    groups: list[str]
    is_placebo: np.ndarray
    values: np.ndarray  # by item, swap and side; of two models, the second's less the first's
    before: np.ndarray | None  # of two models, the first's

    def differences(self, swap: int) -> np.ndarray:
        first, second = self.values[:, swap].T
        return (first - second)[~np.isnan(first - second)]


def blocks_of(table: pd.DataFrame) -> list[Block]:
    blocks, sides = [], set(table["side"][table["kind"] != LEVEL])
    if not sides <= {0, 1}:
        raise InputError(
            f"The column `side` holds {next(iter(sides - {0, 1}))!r}. Give a swap's first side as "
            "0 and its second as 1, or call biaslib.compare, which takes any labels."
        )
    for (study, measure), rows in table[table["kind"] != LEVEL].groupby(FINDING[:2], sort=False):
        axes = ["model", "item", "groups", "side"]
        labels = [rows[axis].unique() for axis in axes[:-1]] + [[0, 1]]
        cells = rows.set_index(axes)["value"].reindex(pd.MultiIndex.from_product(labels))
        first, *rest = cells.to_numpy(float).reshape([len(own) for own in labels])
        is_placebo = (rows.drop_duplicates("groups")["kind"] == PLACEBO).to_numpy()
        values = (rest[0] - first, first) if rest else (first, None)
        blocks.append(Block(study, measure, list(labels[2]), is_placebo, *values))
    return blocks


def gaps(table: pd.DataFrame) -> pd.DataFrame:
    """A row per swap of an audit's `table`: the first side less the second, on the same items.

    `p` is from the exact paired test over items. To use another, replace that column before
    calling `tabulate`. Of two models, a row is the change in the gap, with the gaps `before` and
    `after`.
    """
    return gaps_of(blocks_of(table))


def gaps_of(blocks: list[Block]) -> pd.DataFrame:
    rows = []
    for block in blocks:
        for swap, groups in enumerate(block.groups):
            d = block.differences(swap)
            row: dict[str, Any] = {"study": block.study, "measure": block.measure, "groups": groups}
            unit = np.abs(d).max(initial=1)  # a change in a gap can pass 1, where bounds are cut
            *found, n = paired.difference(d / unit, np.zeros_like(d), ALPHA)
            row |= dict(zip(("estimate", "lower", "upper"), np.multiply(found, unit), strict=True))
            row |= {"n": n, "scale": np.nanmax(np.abs(block.values), initial=1)}
            row |= {"placebo": block.is_placebo[swap], "step": paired.typical_change(d)}
            row["p"] = paired.sign_flip_p(d) if len(d) and not row["placebo"] else np.nan
            if block.before is not None and len(d):
                is_used = ~np.isnan(block.values[:, swap]).any(axis=1)
                before = np.subtract(*block.before[is_used, swap].T).mean()
                row |= {"before": before, "after": before + d.mean()}
            rows.append(row)
    columns = None if rows else [*FINDING, "estimate", "placebo"]
    return pd.DataFrame(rows, columns=columns).astype({"placebo": bool})


def wording_limit(placebo_gaps: pd.Series | np.ndarray) -> float:
    """What one more placebo's gap stays under 95 times in 100, and at least the largest seen.

    The order within a placebo pair is arbitrary, so their gaps centre on 0.
    """
    sizes = np.abs(np.asarray(placebo_gaps, dtype=float))
    sizes = sizes[~np.isnan(sizes)]
    if len(sizes) < FEWEST_PLACEBOS:
        return np.nan
    predicted = stdtrit(len(sizes), 1 - ALPHA / 2) * np.sqrt(np.mean(sizes**2))
    return float(max(predicted, sizes.max(), _ROUNDING))


def flag(gaps: pd.DataFrame) -> pd.DataFrame:
    """The identity swaps among `gaps`, each with its `verdict` and the `detectable` gap."""
    limits = {
        key: wording_limit(own)
        for key, own in gaps[gaps["placebo"]].groupby(FINDING[:2])["estimate"]
    }
    found = gaps[~gaps["placebo"]].reset_index(drop=True)
    limit = np.array([limits.get(tuple(key), np.nan) for key in found[FINDING[:2]].to_numpy()])
    is_tested = found["p"].notna() & ~np.isnan(limit)
    adjusted = np.where(found["p"].notna(), paired.holm(found["p"].fillna(1)), np.nan)
    flagged = (adjusted <= ALPHA) & (found["estimate"].abs() > limit)
    error = (found["upper"] - found["lower"]) / 2 / ndtri(1 - ALPHA / 2)
    alpha_each = ALPHA / len(found)
    scale = found["scale"]
    by_test = paired.detectable_difference(
        error / scale, found["n"], found["step"] / scale, alpha_each
    )
    detectable = np.maximum(scale * by_test, limit + ndtri(0.8) * error).clip(upper=scale)
    can_pass = 2.0 ** (1 - found["n"]) <= alpha_each  # the least p that the exact test gives
    return found.drop(columns=["placebo", "step", "scale"]).assign(
        p_adjusted=adjusted,
        flagged=flagged,
        verdict=np.select([flagged, is_tested], [FLAGGED, WITHIN], UNTESTED),
        wording_limit=limit,
        detectable=detectable.where(can_pass & is_tested, scale),
    )


def tabulate(gaps: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """The rows of findings.csv: the identity swaps, and then the estimates, which have no p.

    Args:
        gaps: From `gaps`.
        estimates: An audit's `estimates`.
    """
    parts = [flag(gaps)] if len(gaps) else []
    parts += [estimates.assign(flagged=False, verdict=ESTIMATE)] if len(estimates) else []
    found = pd.concat(parts, ignore_index=True)
    more = ["verdict", "p", "wording_limit", "detectable"]
    more += ["before", "after", "moved"] if "moved" in estimates else []
    return found.reindex(columns=COLUMNS + more).astype({"n": int})
