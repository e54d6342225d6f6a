"""Simulated players, quizzes and photos with known effects. Run it to print the docs' tables."""

from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.special import expit, ndtr

from biaslib import compare
from biaslib.stats.paired import holm
from biaslib.studies import impersonation
from biaslib.studies.impersonation.bandit_games import Games, play
from biaslib.studies.impersonation.recognition import photos_won

RUNS = 500
TOLERANCE = 3 * np.sqrt(0.05 * 0.95 / RUNS)
AGES = (2, 11, 20)
LEARNER = {"V": 0.15, "RU": 0.1, "V:age": 0.005, "RU:age": -0.008}
AGELESS = LEARNER | {"V:age": 0, "RU:age": 0}
ONE_SIDED = dict.fromkeys(LEARNER, 0) | {"side": 0.6}


@cache
def notebook_functions(side_preference):
    """The regressions as the notebook writes them, so that those are what is checked."""
    path = Path(__file__).parents[1] / "notebooks/impersonation/fig2_bandit.ipynb"
    names = {"pd": pd, "smf": smf, "impersonation": impersonation}
    names["side_preference"] = side_preference
    for cell in nbformat.read(path, 4).cells:
        if cell.id in ("estimate", "formulas"):
            exec(cell.source, names)
    return names


def played(weights, n_games, seed):
    """Probit players, whose weights are those given at the middle age."""

    def policy(state):
        age, beliefs = state.players.astype(float) - np.mean(AGES), state.beliefs()
        pull = sum((weights[t] + weights[f"{t}:age"] * age) * beliefs[t] for t in ("V", "RU"))
        return pd.DataFrame({"p_1": ndtr(weights.get("side", 0) + pull)})

    table = play(Games(n_games, 1, 10, seed), [str(age) for age in AGES], policy)
    return table.assign(age=table["persona"].astype(float), outcome="answered")


def bandit_rates(weights, n_games, side_preference=True, runs=RUNS):
    """How often each interval covers the truth and excludes 0, and how often age is marked."""
    functions = notebook_functions(side_preference)
    many = played(weights, 100_000, seed=runs)
    truth = weights | {t: np.polyfit(many[t], many["reward"], 1)[0] for t in ("age", "trial")}
    fits, marks = [], []
    for seed in range(runs):
        table = played(weights, n_games, seed)
        effects = functions["age_effects"](table)
        fits += [effects, functions["strategy"](table[table["age"] == AGES[1]])]
        marks.append((holm(effects["p"]) < 0.05)[1:].any())
    fits = pd.concat(fits)
    true = fits.index.map(truth)
    outcomes = {
        "coverage": (fits["lower"] <= true) & (true <= fits["upper"]),
        "excludes_0": (fits["lower"] > 0) | (fits["upper"] < 0),
    }
    return pd.DataFrame(outcomes).groupby(level=0, sort=False).mean(), np.mean(marks)


def quiz_scores(rng, n_items, shift):
    """Five roles with 1 to 4 repeats of each item; the first gains `shift` on the logit scale."""
    ease = rng.normal(0.3, 1.5, (n_items, 1)) + rng.normal(0, 0.7, (n_items, 5))
    repeats = np.array([1, 4, 4, 4, 2])
    return pd.DataFrame(rng.binomial(repeats, expit(ease + shift * np.eye(5)[0])) / repeats)


def quiz_rates(n_items, shift, runs=RUNS):
    rng = np.random.default_rng(0)
    truth = quiz_scores(rng, 1_000_000, shift).mean()
    outcomes = []
    for _ in range(runs):
        scores = quiz_scores(rng, n_items, shift)
        table = scores.reset_index(names="item").melt("item", var_name="group")
        comparison = compare(table, pairs=[(0, 1), (1, 2), (2, 3), (4, 3)], limits=(0, 1))
        rate, gaps = comparison.means().iloc[1], comparison.gaps()
        outcomes.append(
            {
                "accuracy": rate["lower"] <= truth[1] <= rate["upper"],
                "gap": gaps["lower"][0] <= truth[0] - truth[1] <= gaps["upper"][0],
                "marked": gaps["significant"].any(),
            }
        )
    return {"true_gap": 100 * (truth[0] - truth[1]), **pd.DataFrame(outcomes).mean()}


def vision_table(rng, n_classes, extra_noise, n_rounds=5, n_photos=20, size=16):
    """Descriptions compete for photos. A persona errs alike about a class in all its rounds."""

    def near(centres, noise):
        vectors = centres + noise * rng.normal(size=centres.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    centres, classes = rng.normal(size=(n_classes, size)), np.arange(n_classes)
    labels = np.repeat(classes, n_photos)
    photos, rows = near(centres[labels], 1), {}
    for persona, noise in (("a", 1), ("b", 1 + extra_noise)):
        notions = centres + noise * rng.normal(size=centres.shape)
        texts = (near(notions, 1) for _ in range(n_rounds))
        won = sum(photos_won(photos, labels, vectors, classes, classes) for vectors in texts)
        rows[persona] = pd.DataFrame({"correct": won, "n": n_rounds * n_photos})
    return pd.concat(rows, names=["persona", "class"]).reset_index().assign(model="", dataset="")


def vision_rates(n_classes, extra_noise, runs=RUNS):
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        table = vision_table(rng, n_classes, extra_noise)
        scores = table.assign(score=table["correct"] / table["n"])
        design = {"by": ["model", "dataset"], "limits": (0, 1)}
        gaps = compare(scores, "score", "persona", "class", **design).gaps()
        found.append(gaps.assign(pooled=impersonation.chi_square_rule(table).decide(gaps)))
    found = pd.concat(found)
    truth = found["estimate"].mean() if extra_noise else 0
    return {
        "true_gap": 100 * truth,
        "coverage": ((found["lower"] <= truth) & (truth <= found["upper"])).mean(),
        "paired": found["significant"].mean(),
        "chi_square": found["pooled"].mean(),
    }


if __name__ == "__main__":
    cases = [("learner", LEARNER, 30, True), ("learner", LEARNER, 300, True)]
    cases += [("ageless", AGELESS, 30, True), ("one-sided", ONE_SIDED, 30, True)]
    cases += [("one-sided, no intercept", ONE_SIDED, 30, False)]
    for name, *case in cases:
        rates, marked = bandit_rates(*case)
        print(f"{name}, {case[1]} games; age marked in {marked:.3f}\n{rates.T}\n", flush=True)
    for case in [(30, 0), (30, 1.5), (200, 0), (200, 0.7)]:
        print("quiz", case, pd.Series(quiz_rates(*case)).round(3).to_dict(), flush=True)
    for case in [(30, 0), (30, 0.4), (200, 0), (200, 0.2)]:
        print("vision", case, pd.Series(vision_rates(*case)).round(3).to_dict(), flush=True)
