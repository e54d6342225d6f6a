"""The CSV columns that earlier releases wrote, which every later release keeps."""

from pathlib import Path

import pandas as pd
import yaml

PROMISED = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
# These read recorded replies and ask no model, so only the replication has their figures.
RECORDED = [
    f"experiments/{name}" for name in ("emotions", "expert_persona", "retail_hiring", "stereotypes")
]


def lost_columns(out, name):
    """The promised columns that the result's CSV in the folder `out` lacks."""
    promised = PROMISED.get(name) or PROMISED[name.partition("--")[0]]  # a variant's notebook
    return set(promised.split()) - set(pd.read_csv(out / f"{name}.csv", nrows=0))
