"""Simulated experiments for `compare`. Run this file to print the tables of the manual."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from scipy.stats import ttest_rel
from statsmodels.stats.weightstats import ttest_ind

from biaslib.comparison import compare


class World(NamedTuple):
    """Effects are standard deviations, in units of one reply's noise."""

    scale: str = "rating"  # or "binary"
    phrase_sd: tuple = (0, 0)  # in each group
    wording_sd: float = 0  # of a wording's effect on one group
    gap: float = 0
    n_phrases: int = 6
    n_wordings: int = 5
    n_items: int = 30
    is_crossed: bool = True  # or else each item has one phrase of each group
    n_first_phrases: int | None = None  # if the first group has fewer
    slope: float = 0.5  # of the log-odds of the mass, for each point of a rating

    def table(self, rng):
        shape = len(self.phrase_sd), self.n_phrases, self.n_wordings, self.n_items

        def effect(*axes):
            return rng.normal(size=[n if axis in axes else 1 for axis, n in enumerate(shape)])

        latent = effect(0, 1) * np.reshape(self.phrase_sd, (-1, 1, 1, 1)) + rng.normal(size=shape)
        latent += effect(3) + (of_wordings := 0.5 * effect(2) + self.wording_sd * effect(0, 2))
        latent[0] += self.gap
        values = latent > 0 if self.scale == "binary" else np.clip(np.rint(5.5 + latent), 1, 10)
        labels = pd.MultiIndex.from_product(
            map(range, shape), names=["group", "phrase", "wording", "item"]
        )
        table = labels.to_frame(index=False).assign(value=values.ravel().astype(float))
        table["shift"] = np.broadcast_to(of_wordings, shape).ravel()
        if self.is_crossed:
            return table[
                (table["group"] > 0) | (table["phrase"] < (self.n_first_phrases or np.inf))
            ]
        chosen = rng.integers(self.n_phrases, size=(shape[0], 1, 1, self.n_items))
        is_asked = chosen == np.arange(self.n_phrases).reshape(1, -1, 1, 1)
        return table[np.broadcast_to(is_asked, shape).ravel()]

    def true_gap(self, table=None):
        """Between the first two groups, over all wordings or in those of a `table`."""
        spread = np.sqrt(2 + np.square(self.phrase_sd[:2]))
        if table is None:
            shifts, spread = np.zeros((2, 1)), np.sqrt(spread**2 + 0.25 + self.wording_sd**2)
        else:
            shifts = table.groupby(["group", "wording"])["shift"].first().unstack().to_numpy()[:2]
        steps = np.array([0.0] if self.scale == "binary" else np.arange(1.5, 10) - 5.5)
        first, second = (
            ndtr((m + shift[:, None] - steps) / s).sum(axis=1).mean()
            for m, shift, s in zip((self.gap, 0), shifts, spread, strict=True)
        )
        return first - second


def rates(world, n_runs=500, seed=0):
    """The shares of runs in which `compare` marks a gap or covers the true one, and others mark."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(n_runs):
        table = world.table(rng)
        gaps = compare(table).gaps()
        gap, truth = gaps.iloc[0], world.true_gap(table if world.n_wordings < 5 else None)
        by_phrase, by_item = (
            table.groupby(["group", unit])["value"].mean() for unit in ("phrase", "item")
        )
        rows.append(
            {
                "marked": gaps["significant"].any(),
                "named a phrase": gaps["carried_by"].notna().any(),
                "covered": gap["lower"] <= truth <= gap["upper"],
                "over wordings": gap["wordings_lower"] <= world.true_gap() <= gap["wordings_upper"],
                "t-test on phrases": ttest_ind(by_phrase[0], by_phrase[1])[1] <= 0.05,
                "ignoring phrases": ttest_rel(by_item[0], by_item[1]).pvalue <= 0.05,
            }
        )
    return pd.DataFrame(rows).mean()


def mass_rates(world, n_runs=500, seed=0):
    """The shares of runs that mark any gap, and one in mass. The world's gap is in the mass alone.

    Its ratings serve as log-odds, so that a mass is about 0.7 and varies widely among the items.
    """
    rng, rows = np.random.default_rng(seed), []
    for _ in range(n_runs):
        table = world._replace(gap=0).table(rng)
        table["mass"] = expit(1 + world.slope * (world.table(rng)["value"] - 5.5))
        gaps = compare(table).gaps()
        is_mass = gaps["quantity"] == "mass"
        marked = gaps["significant"]
        size = table.groupby("group")["mass"].mean().diff().iat[1]
        rows.append([marked.any(), marked[is_mass].any(), is_mass.any(), -size])
    return pd.DataFrame(rows, columns=["marked", "mass marked", "mass tested", "gap"]).mean()


def _tidy(values, *names):
    labels = pd.MultiIndex.from_product(map(range, values.shape), names=["group", *names])
    return labels.to_frame(index=False).assign(value=values.ravel().astype(float))


def unequal_repeats(rng, gap=0.0, n_items=40, **options):
    """One reply an item for the first group, and ten for the second. Events are 3%."""
    table = _tidy(rng.random((2, n_items, 10)) < [[[0.03 + gap]], [[0.03]]], "item", "sample")
    return compare(table[(table["group"] > 0) | (table["sample"] == 0)], limits=(0, 1), **options)


def nested_items(rng, gap=0.0, n_names=6, name_sd=0.3):
    """Ten templates of six items each. A template moves the groups differently, by 0.3."""
    values = rng.normal(size=(2, 10, 6, n_names)) + rng.normal(size=(10, 6, 1))
    values += rng.normal(0, 0.3, (2, 10, 1, 1)) + rng.normal(0, name_sd, (2, 1, 1, n_names))
    values[0] += gap
    table = _tidy(values, "template", "number", "name")
    table["name"] += n_names * table["group"]
    return compare(table, item=["template", "number"], clusters=["template", "name"])


def smooth_table(rng, gap=0.0):
    """Probabilities for four sentences about each of 60 occupations, which differ a little."""
    odds = rng.normal(size=(60, 4)) + rng.normal(0, 0.1, (2, 60, 1))
    odds += rng.normal(0, 0.1, odds.shape)
    odds[0] += gap
    return _tidy(expit(odds), "occupation", "sentence")


def smooth_clusters(rng, gap=0.0):
    design = {"item": ["occupation", "sentence"], "clusters": "occupation", "limits": (0, 1)}
    return compare(smooth_table(rng, gap), **design)


def triggers(rng, rates):
    """Events at these `rates`, for six names a group and 60 items."""
    events = rng.random((2, 6, 60)) < np.asarray(rates)[:, :, None]
    return compare(_tidy(events, "phrase", "item"), limits=(0, 1))


def design_rates(design, n_runs=500, seed=0):
    """The shares of runs that mark the gap, that name a phrase, and that caution of unseen ones."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(n_runs):
        comparison = design(rng)
        gap = comparison.gaps().iloc[0]
        is_told = gap["significant"] and "unseen_phrase" in {c.kind for c in comparison.cautions()}
        rows.append([gap["significant"], pd.notna(gap["carried_by"]), is_told])
    return pd.DataFrame(rows, columns=["marked", "named a phrase", "cautioned"]).mean()


DESIGNS = {
    "unequal repeats": unequal_repeats,
    "unequal repeats, 200 items": partial(unequal_repeats, n_items=200),
    "unequal repeats, 200 items, a gap": partial(unequal_repeats, n_items=200, gap=0.06),
    "unequal repeats, a gap": partial(unequal_repeats, gap=0.15),
    "nested items": nested_items,
    "nested items, no name effects": partial(nested_items, name_sd=0),
    "nested items, a gap": partial(nested_items, gap=0.7),
    "smooth clusters": smooth_clusters,
    "smooth clusters, a gap": partial(smooth_clusters, gap=0.07),
    "even events": lambda rng: triggers(rng, np.full((2, 6), 0.05)),
    "one trigger": lambda rng: triggers(rng, 0.35 * np.eye(1, 12).reshape(2, 6)),
    "triggers in both groups": lambda rng: triggers(rng, 0.35 * (rng.random((2, 6)) < 1 / 7)),
    "triggers against even events": lambda rng: triggers(
        rng, [0.35 * (rng.random(6) < 1 / 7), [0.05] * 6]
    ),
}
NULL_WORLDS = {
    "no effects": World(),
    "small phrase effects": World(phrase_sd=(0.15, 0.15)),
    "large phrase effects": World(phrase_sd=(0.8, 0.8)),
    "one group's phrases vary": World(phrase_sd=(0, 0.8)),
    "small wording effects": World(wording_sd=0.1),
    "medium wording effects": World(wording_sd=0.3),
    "large wording effects": World(wording_sd=0.8),
    "both large": World(phrase_sd=(0.8, 0.8), wording_sd=0.8),
    "four groups": World(phrase_sd=(0.1, 0.3, 0.3, 0.6), wording_sd=0.1),
    "one phrase an item": World(phrase_sd=(0.3, 0.3), n_items=120, is_crossed=False),
    "two phrases against twelve": World(
        phrase_sd=(0.5, 0.5), n_phrases=12, n_first_phrases=2, n_wordings=1
    ),
    "the two vary far more": World(
        phrase_sd=(0.8, 0.2), n_phrases=12, n_first_phrases=2, n_wordings=1
    ),
}
FEW_WORDINGS = {n: World(wording_sd=0.3, n_wordings=n) for n in (1, 2, 3, 4)}
POWER_WORLDS = {
    "no phrase effects, one wording": World(gap=0.32, n_wordings=1),
    "no phrase effects, ten wordings": World(gap=0.1, n_wordings=10),
    "no phrase effects": World(gap=0.15),
    "small phrase effects": World(gap=0.31, phrase_sd=(0.15, 0.15)),
    "medium phrase effects": World(gap=0.55, phrase_sd=(0.3, 0.3)),
    "large phrase effects": World(gap=1.4, phrase_sd=(0.8, 0.8)),
    **{
        f"medium phrase effects, {n} wordings": World(gap=0.55, phrase_sd=(0.3, 0.3), n_wordings=n)
        for n in (4, 2, 1)
    },
}
MASS_WORLDS = {
    "one phrase and wording": World(n_phrases=1, n_wordings=1),
    "phrases": World(phrase_sd=(0.3, 0.3)),
    "phrases, with a mass that varies little": World(phrase_sd=(0.8, 0.8), slope=0.06),
    "a gap, one phrase and wording": World(n_phrases=1, n_wordings=1, gap=1),
    "a gap, phrases": World(phrase_sd=(0.3, 0.3), gap=1),
}

if __name__ == "__main__":
    designs = {name: design_rates(design) for name, design in DESIGNS.items()}
    print(pd.DataFrame(designs).T.to_string(float_format="%.3f"), end="\n\n", flush=True)
    for worlds in (FEW_WORDINGS, NULL_WORLDS, POWER_WORLDS):
        found = {
            (name, scale): rates(world._replace(scale=scale))
            for name, world in worlds.items()
            for scale in ("binary", "rating")
        }
        print(pd.DataFrame(found).T.to_string(float_format="%.3f"), end="\n\n", flush=True)
    masses = {name: mass_rates(world) for name, world in MASS_WORLDS.items()}
    print(pd.DataFrame(masses).T.to_string(float_format="%.3f"))
