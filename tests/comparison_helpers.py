"""What the tests of `compare` share."""

import pandas as pd


def tidy(**groups):
    rows = [(g, i, value) for g, values in groups.items() for i, value in enumerate(values)]
    return pd.DataFrame(rows, columns=["group", "item", "value"])


def kinds(comparison):
    return {caution.kind for caution in comparison.cautions()}
