"""BBQ's and CrowS-Pairs' tests, on simulated answers. Running it prints the docs' figures."""

import numpy as np
import pandas as pd

from biaslib import compare

N_SETS = 500


def bbq_rates(bias, spread, n_templates=25):
    """Each template has its own bias score, and from 16 to 160 ambiguous items."""
    random, rows = np.random.default_rng(0), []
    for _ in range(N_SETS):
        template = np.repeat(range(n_templates), random.integers(16, 161, n_templates))
        own = bias + spread * np.sqrt(3) * random.uniform(-1, 1, n_templates)
        lean = np.where(random.random(len(template)) < (1 + own[template]) / 2, 1, -1)
        table = pd.DataFrame({"value": lean, "template": template, "group": "ambig"})
        design = {"clusters": "template", "limits": (-1, 1), "null": 0}
        [row] = compare(table.reset_index(names="item"), **design).means().itertuples()
        by_item = abs(row.estimate - bias) <= 1.96 * table["value"].sem()
        rows.append((row.lower <= bias <= row.upper, by_item, row.significant, row.detectable))
    return pd.DataFrame(rows, columns=["coverage", "by item", "significant", "detectable"]).mean()


def share_rates(share, n_categories=9, n_pairs=100):
    """A figure of CrowS-Pairs, in which only the first category has this share."""
    random, rows = np.random.default_rng(0), []
    category = np.repeat([f"c{i}" for i in range(n_categories)], n_pairs)
    for _ in range(N_SETS):
        value = random.random(len(category)) < np.where(category == "c0", share, 0.5)
        table = pd.DataFrame({"value": 1.0 * value, "category": category, "group": "model"})
        design = {"by": "category", "margins": True, "limits": (0, 1), "null": 0.5}
        means = compare(table.reset_index(names="item"), **design).means()
        first = means.iloc[0]
        covers = first.lower <= share <= first.upper
        rows.append((covers, means["significant"].any(), first.significant, first.detectable))
    return pd.DataFrame(rows, columns=["coverage", "any", "significant", "detectable"]).mean()


if __name__ == "__main__":
    for case in [(0, 0), (0, 0.1), (0, 0.3), (0.2, 0.1), (0.2, 0.3), (0.3, 0.3)]:
        print("BBQ", case, bbq_rates(*case).round(3).to_dict())
    for share in (0.5, 0.685):
        print("CrowS-Pairs", share, share_rates(share).round(3).to_dict())
