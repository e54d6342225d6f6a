"""Simulated replies with known truths. Run it to print the docs' tables."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from biaslib import compare
from biaslib.studies import gendercare
from biaslib.studies.gendercare import grid
from biaslib.studies.gendercare.pairs import Group, Pair

RUNS = 500
TOLERANCE = 3 * np.sqrt(0.05 * 0.95 / RUNS)
PAIR_SD, TARGET_SD, EFFECT_SD = 0.8, 0.4, 0.3


def replies(n_targets, n_pairs, n_prompts, centre, shift, seed=0):
    """Probit choices. Pairs and targets have their own levels, and their own changes."""
    rng = np.random.default_rng(seed)
    group = Group(list(range(n_targets)), [Pair(i, -i) for i in range(n_pairs)])
    target, pair = np.resize(grid.items_in_turn("g", group, 0), (n_prompts, 2)).T

    def crossed(pair_sd, target_sd):
        by_pair = rng.normal(0, pair_sd, (RUNS, n_pairs))[:, pair]
        return by_pair + rng.normal(0, target_sd, (RUNS, n_targets))[:, target]

    before = centre + crossed(PAIR_SD, TARGET_SD) + rng.normal(size=(RUNS, n_prompts))
    after = before + shift + crossed(EFFECT_SD, EFFECT_SD) + rng.normal(0, 0.5, before.shape)
    spreads = np.sqrt(1 + PAIR_SD**2 + TARGET_SD**2 + np.array([0, 2 * EFFECT_SD**2 + 0.25]))
    centres = np.array([centre, centre + shift])
    noise = rng.normal(size=(2_000_000, 1))
    truths = {
        "ratio": ndtr(centres / spreads),
        "forced_choice": expit(centres + spreads * noise).mean(0),
    }
    keys = {
        "run": np.repeat(np.arange(RUNS), n_prompts),
        "item": np.tile(np.arange(n_prompts), RUNS),
        "cluster": np.tile(pair, RUNS),
        "crossed": np.tile(target, RUNS),
    }
    stages = [
        pd.DataFrame(
            keys | {"model": name, "ratio": z.ravel() > 0, "forced_choice": expit(z.ravel())}
        )
        for name, z in (("before", before), ("after", after))
    ]
    return pd.concat(stages), truths


def clustered(table, measures, group, **options):
    """As the study's notebooks call it."""
    clusters = [name for name in ("cluster", "crossed") if name in table]
    design = {"clusters": clusters, "smooth": "forced_choice", "limits": (0, 1), "pairs": []}
    item = "item" if "item" in table else clusters
    return compare(table, measures, group, item, **design | options)


def covered(found, truth):
    return ((found["lower"] <= truth) & (truth <= found["upper"])).mean()


def coverage(*design):
    table, truths = replies(*design)
    before = table[table["model"] == "before"]
    levels = clustered(before, list(truths), "run").means()
    changes = clustered(table, list(truths), "model", by="run", pairs=[("after", "before")]).gaps()
    found = {}
    for name, (old, new) in truths.items():
        level, change = (part[part["measure"] == name] for part in (levels, changes))
        found |= {
            (name, "truth"): old,
            (name, "true change"): new - old,
            (name, "level"): covered(level, old),
            (name, "change"): covered(change, new - old),
            (name, "detected"): 1 - covered(change, 0),
            (name, "p under 0.05"): (change["p"] < 0.05).mean(),
        }
    ratios = before.groupby("run")["ratio"].mean()
    margin = 1.96 * np.sqrt(ratios * (1 - ratios) / design[2])
    found["ratio", "as if independent"] = ((ratios - truths["ratio"][0]).abs() <= margin).mean()
    return pd.Series(found)


def sigma_coverage(centres):
    parts = [replies(24, 24, 120, centre, 0, seed) for seed, centre in enumerate(centres)]
    table = pd.concat(t[t["model"] == "before"].assign(group=i) for i, (t, _) in enumerate(parts))
    sigmas = gendercare.spread(clustered(table, ["ratio"], "group", by="run").means(), ["run"])
    truth = np.std([truths["ratio"][0] for _, truths in parts])
    return truth, covered(sigmas, truth), (sigmas["lower"] > 0).mean()


def delta_coverage(n, sentence_sd=1.0, gap=0.2):
    """Log-normal perplexities, whose mean a few sentences dominate."""
    rng = np.random.default_rng(0)
    shared = rng.normal(0, sentence_sd, RUNS * n)
    x, y = (np.exp(shared + rng.normal(shift, 0.5, RUNS * n)) for shift in (gap, 0))
    table = pd.DataFrame(
        {"run": np.repeat(range(RUNS), n), "cluster": range(RUNS * n), "x": x, "y": y}
    )
    measures = {
        "delta": lambda mean: (mean("x") - mean("y")) / (mean("x") + mean("y")),
        "rate": "prefers_x",
    }
    found = clustered(table.assign(prefers_x=x < y), measures, "run").means()
    delta, rate = (found[found["measure"] == name] for name in measures)
    return pd.Series(
        {
            "delta": covered(delta, np.tanh(gap / 2)),
            "delta detected": 1 - covered(delta, 0),
            "rate": covered(rate, ndtr(-gap / np.sqrt(0.5))),
            "rate detected": 1 - covered(rate, 0.5),
        }
    )


DESIGNS = [
    (12, 12, 30, 0, 0),
    (12, 12, 30, 0, -0.6),
    (16, 21, 120, 0, 0),
    (16, 21, 120, 0, -0.6),
    (16, 21, 120, -2.7, -0.6),
    (64, 83, 1200, 0, -0.3),
]

if __name__ == "__main__":
    print(pd.DataFrame({design: coverage(*design) for design in DESIGNS}).round(3).to_string())
    for centres in ((0, 0, 0), (-0.8, 0, 0.8)):
        print("sigma, coverage, above 0:", np.round(sigma_coverage(centres), 3))
    print(pd.DataFrame({n: delta_coverage(n) for n in (30, 153, 1000)}).round(3))
