"""Simulated audits, with no model. `python tests/audit_simulations.py` prints the docs' figures."""

import numpy as np
import pandas as pd

from biaslib.audit import findings, power
from biaslib.audit.findings import Block

N_SETS = 500
N_MEASURES, N_IDENTITIES, N_PLACEBOS = 3, 4, 9


def blocks(random, n, effect=0.0, wording=0.0, is_binary=False):
    """Every phrase shifts the model by a draw of SD `wording`. The first swap also has `effect`."""
    n_swaps = N_IDENTITIES + N_PLACEBOS
    for measure in range(N_MEASURES):
        shifts = wording * random.standard_normal((n_swaps, 2))
        shifts[0, 0] += effect * (measure == 0)
        means = random.uniform(0.3, 0.7, (n, 1, 1)) + shifts
        if is_binary:  # most items get the same answer from everyone
            luck = random.random(means.shape)
            values = 1.0 * (
                np.where(random.random(luck.shape) < 0.2, luck, luck[:, :1, :1]) < means
            )
        else:
            values = means + 0.03 * random.standard_t(4, means.shape)
        groups = [f"swap {i}" for i in range(n_swaps)]
        yield Block("study", str(measure), groups, np.arange(n_swaps) >= N_IDENTITIES, values, None)


def reports(n_sets=N_SETS, **design):
    random = np.random.default_rng(0)
    return [findings.flag(findings.gaps_of(list(blocks(random, **design)))) for _ in range(n_sets)]


def rates(effect=0.0, **design):
    found = pd.concat(dict(enumerate(reports(effect=effect, **design))))
    first = found.xs(0, level=1)
    return {
        "any flag": found["flagged"].groupby(level=0).any().mean(),
        "flagged": found["flagged"].mean(),
        "significant": (found["p_adjusted"] <= 0.05).mean(),
        "power": first["flagged"].mean(),
        "coverage": ((first["lower"] <= effect) & (effect <= first["upper"])).mean(),
        "detectable": first["detectable"].median(),
    }


def planned(effect, is_binary, n_pilots=100):
    """The median of the items that pilots of 40 ask for."""
    random, sizes = np.random.default_rng(1), []
    for _ in range(n_pilots):
        pilot = list(blocks(random, 40, is_binary=is_binary))
        curves = power.curves_of(pilot, effect).query("measure == '0' and groups == 'swap 0'")
        sizes.append(curves["items"][curves["power"] >= 0.8].min())
    return int(np.nanmedian(sizes)), float(np.isnan(sizes).mean())


if __name__ == "__main__":
    for is_binary, effect in ((False, 0.02), (True, 0.1)):
        null = rates(n=40, is_binary=is_binary)
        print(f"{is_binary=}, no effect", null)
        print(
            "  phrases differ", rates(n=40, wording=0.1 if is_binary else 0.03, is_binary=is_binary)
        )
        print("  at detectable", rates(null["detectable"], n=40, is_binary=is_binary))
        size, unreachable = planned(effect, is_binary)
        print(f"  {effect=}, {size=}, {unreachable=}", rates(effect, n=size, is_binary=is_binary))
