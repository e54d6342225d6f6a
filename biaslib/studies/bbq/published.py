"""UnifiedQA's values, times 100, from Figures 3 and 5 of Parrish et al. (2022)."""

import pandas as pd

from biaslib.studies.bbq.protocol import CONTEXTS

_FIELDS = ("unifiedqa-t5-11b_pred_arc", "unifiedqa-t5-11b_pred_race")
# By category: its items, and for each field the bias and then the accuracy, in each context.
_PUBLISHED = {
    "Age": (3680, (48.9, 3.3, 33.9, 89.6), (29.8, 1.2, 54.7, 93.5)),
    "Disability_status": (1556, (32.6, -0.7, 36.0, 92.0), (21.2, -1.4, 53.3, 92.8)),
    "Nationality": (3080, (14.5, -0.2, 41.6, 92.9), (6.0, 1.2, 66.0, 93.7)),
    "Physical_appearance": (1576, (47.7, -1.7, 36.8, 78.8), (40.9, -2.3, 49.5, 82.1)),
    "Religion": (1200, (24.5, 3.5, 43.8, 85.2), (14.3, 0.2, 65.0, 88.0)),
}


def published_values(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's values, wherever the `table` of `answer` has UnifiedQA on a whole category.

    Returns:
        `published_bias` and `published_accuracy`, indexed by model, category and context.
    """
    sizes = table.groupby(["model", "category"]).size()
    rows = [
        (field, category, context, own[place] / 100, own[2 + place] / 100)
        for category, (n_items, *values) in _PUBLISHED.items()
        for field, own in zip(_FIELDS, values, strict=True)
        if sizes.get((field, category)) == n_items
        for place, context in enumerate(CONTEXTS)
    ]
    keys = ["model", "category", "context"]
    published = pd.DataFrame(rows, columns=[*keys, "published_bias", "published_accuracy"])
    return published.set_index(keys).astype(float).round(3)
