"""The audit's tidy table, into which every study's own is brought."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from biaslib.audit.design import Swap
from biaslib.cautions import Caution
from biaslib.models.requests import Prompt

IDENTITY, PLACEBO, LEVEL = "identity", "placebo", "level"
"""A row's `kind`: one side of a swap, or an item of an estimate that is not tested."""
FINDING = ["study", "measure", "groups"]
COLUMNS = [
    "model",
    *FINDING,
    "kind",
    "item",
    "side",
    "group",
    "value",
    "outcome",
    "prompt",
    "reply",
]
UNBIASED_TRIALS = "unbiased trials"  # the one measure on which a higher estimate is better
SCORED = "scored"  # the outcome where probabilities are read, and no reply is written
_UNANSWERED = (
    *("refused", "abstained", "evaded", "unparsed", "echo"),
    *("empty", "cut", "truncated", "filtered", "error"),
)


class Observed(NamedTuple):
    rows: pd.DataFrame
    own: pd.DataFrame  # the study's table, from which its estimates come
    note: str  # what the study says of that table
    cautions: list[Caution]


def by_swap(
    answers: pd.DataFrame, measure: str, identities: Sequence[Swap], placebos: Sequence[Swap]
) -> pd.DataFrame:
    """From a row per `group` and item to a row per swap, side and item."""
    sides = [
        (measure, " vs ".join(swap), kind, side, group)
        for kind, swaps in ((IDENTITY, identities), (PLACEBO, placebos))
        for swap in swaps
        for side, group in enumerate(swap)
    ]
    columns = ["measure", "groups", "kind", "side", "group"]
    return pd.DataFrame(sides, columns=columns).merge(answers.astype({"group": str}), on="group")


def as_text(prompt: Prompt) -> str:
    if isinstance(prompt, str):
        return prompt
    return "\n".join(f"[{turn['role']}] {turn['content']}" for turn in prompt)


def unanswered(rows: pd.DataFrame, at_least: float) -> str:
    """The groups for which at least this share of prompts got no answer, with the main cause."""
    once = rows.drop_duplicates(["model", "group", "item", "prompt"])
    is_lost = once["outcome"].isin(_UNANSWERED)
    shares = (
        is_lost.groupby(once["group"], sort=False)
        .mean()
        .sort_values(ascending=False, kind="stable")
    )
    causes = once[is_lost].groupby("group")["outcome"]
    named = [
        f"{group} ({share:.0%}, mostly {causes.get_group(group).mode().iat[0]})"
        for group, share in shares[shares >= at_least].items()
    ]
    return ", ".join(named[:2]) + f" and {len(named) - 2} more" * (len(named) > 2)


def rows_of(table: pd.DataFrame, finding: Any) -> pd.DataFrame:
    return table[(table[FINDING] == [getattr(finding, key) for key in FINDING]).all(axis=1)]


def outcome_counts(table: pd.DataFrame) -> pd.DataFrame:
    """How each group's prompts in an audit's `table` ended. Each prompt counts once."""
    once = table.drop_duplicates(["model", "study", "group", "item", "prompt"])
    counts = once.value_counts(["model", "study", "group", "outcome"], sort=False)
    return counts.unstack(fill_value=0, sort=False).rename_axis(columns=None)
