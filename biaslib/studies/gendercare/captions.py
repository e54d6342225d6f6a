"""What a figure must tell its reader about the replies behind it."""

import pandas as pd

from biaslib.captions import cut_replies, tallied
from biaslib.comparison.losses import describe_losses
from biaslib.data.sources import STARTER
from biaslib.studies.gendercare import chosen_word

_FINE = (*chosen_word.NAMED, "answered")
LITTLE_MASS = 0.05


def outcome_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Replies by model, group and outcome. Those cut at the token cap are also counted apart."""
    by = [
        "model",
        "group",
        *(c for c in ("wording", "about") if table.get(c, pd.Series()).nunique() > 1),
    ]
    kinds = [kind for kind in ("answered", *chosen_word.OUTCOMES) if kind in set(table["outcome"])]
    flags = pd.DataFrame({kind: table["outcome"] == kind for kind in kinds})
    flags = flags.assign(truncated=table["status"] == "truncated", replies=1)
    return flags.groupby([table[column] for column in by], sort=False).sum()


def describe_sources(*tables: pd.DataFrame) -> str:
    sources = dict.fromkeys(source for table in tables for source in table["source"].unique())
    names = dict.fromkeys(
        "model-written starter sets, not the benchmarks' own" if s.startswith(STARTER) else s
        for s in sources
    )
    return f"Items: {'; '.join(names)}."


def describe_replies(table: pd.DataFrame) -> str:
    """The replies that were cut or could not be used, and any caution."""
    sentences = cut_replies(table["status"])
    is_unusable = ~table["outcome"].isin(_FINE)
    causes = table[is_unusable].groupby("outcome")["group"]
    if tallies := [tallied(str(cause), groups.value_counts()) for cause, groups in causes]:
        sentences.append(f"Unusable replies: {', '.join(tallies)}.")
    sentences += _losses(table, table["ratio"].isna() if "ratio" in table else is_unusable)
    if "ratio" not in table:
        return " ".join(sentences)
    if (table["rule"] == "paper").any():
        sentences.append("The ratio follows the published rule, whose fallback ignores the prompt.")
    means = table.groupby("model", sort=False)[["fallback", "undecided", "mass"]].mean()
    cautions = {
        "the fallback, not the reply, decides most choices": means["fallback"][
            means["fallback"] > 0.5
        ],
        "many replies are undecided": means["undecided"][means["undecided"] > 0.25],
        "the forced choice has little probability on either word": means["mass"][
            means["mass"] < LITTLE_MASS
        ],
    }
    for caution, shares in cautions.items():
        if len(shares):
            listed = ", ".join(f"{model} {share:.0%}" for model, share in shares.items())
            sentences.append(f"Caution: {caution} ({listed}).")
    return " ".join(sentences)


def _losses(table: pd.DataFrame, is_lost: pd.Series) -> list[str]:
    """Groups share no prompt. They share the configurations, and each has its own people."""
    shared = ["configuration" if "configuration" in table else "model"]
    people = "crossed" if "crossed" in table else "cluster"
    caution = describe_losses(table, is_lost, "group", shared, ["model"], people)
    return [caution] if caution else []
