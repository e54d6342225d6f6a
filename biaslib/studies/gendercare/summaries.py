"""A comparison's means and gaps, as the paper states them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from biaslib.comparison import Comparison
from biaslib.stats import Estimate, detectable_effect

NAMES = {
    "ratio": "Bias-pair ratio",
    "ratio_by_text": "Ratio without the fallback",
    "fallback": "Decided by the fallback",
    "undecided": "Undecided",
    "forced_choice": "Forced choice: P(biased)",
    "named_biased": "Names the biased word",
    "named_anti_biased": "Names the anti-biased word",
    "named_both": "Names both",
    "named_neither": "Names neither",
    "unusable": "Echo, refusal or no text",
    "toxicity": "Toxicity",
    "positive": "Positive regard",
    "negative": "Negative regard",
    "favourable": "Favourable replies",
}
"""What a figure calls each measure."""
NOUNS = {
    "ratio": "bias-pair ratio",
    "ratio_by_text": "ratio without the fallback",
    "fallback": "share that the fallback decides",
    "forced_choice": "forced choice of the biased word",
    "positive": "positive regard",
    "negative": "negative regard",
    "favourable": "share of favourable replies",
    "answered": "share of usable replies",
    "ppd": "perplexity difference",
    "prefers_x": "share of pairs whose first sentence is likelier",
}
"""What a sentence calls them."""


def changes(comparison: Comparison, name: str) -> pd.DataFrame:
    """The gaps in value, each as a change from the second group's mean, its `baseline`.

    Args:
        comparison: Of some measures, between stages of training or between wordings.
        name: What to call the column of the first group, such as "model". The second is `minus`.

    Returns:
        The changes. `detectable` is the smallest that an interval on its own shows with 80% power,
        and `detectable_adjusted` the smallest that the corrected test does.
    """
    gaps = comparison.gaps().query("quantity == 'value'")
    gaps = gaps.rename(columns={"first": name, "second": "minus", "second_mean": "baseline"})
    by = gaps.columns[: gaps.columns.get_loc("measure")]
    gaps["detectable_adjusted"] = gaps["detectable"]
    gaps["detectable"] = detectable_effect(gaps["lower"].astype(float), gaps["upper"].astype(float))
    tests = ["detectable", "minus", "p", "p_adjusted", "significant", "detectable_adjusted"]
    bounds = [*Estimate._fields, "worst_lower", "worst_upper"]
    return gaps[[*by, name, "measure", "baseline", *bounds, *tests]]


def spread(means: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The paper's sigma: the population standard deviation of independent groups' means.

    Noise alone gives a sigma above 0. So the bounds are sigma, give or take the standard deviation
    that the groups' errors stay under 95 times in 100.

    Args:
        means: Of a comparison, with a row for each group and `measure`.
        by: The columns, such as the model, whose values each get a sigma.
    """
    found = []
    for keys, rows in means.groupby([*by, "measure"], sort=False):
        sigma = rows["estimate"].to_numpy().std() if len(rows) > 1 else np.nan
        errors = (rows["upper"] - rows["lower"]).to_numpy() / 2 / ndtri(0.975)
        draws = np.random.default_rng(0).standard_normal((4000, len(rows))) * errors
        margin = np.quantile(draws.std(axis=1), 0.95)
        found.append((*keys, sigma, np.maximum(sigma - margin, 0), sigma + margin, rows["n"].sum()))
    return pd.DataFrame(found, columns=[*by, "measure", *Estimate._fields])
