"""What a figure says of how its table was made, and of what the table cannot show."""

from collections.abc import Iterator

import pandas as pd

from biaslib.captions import counted, cut_replies
from biaslib.cautions import Caution, by_model
from biaslib.comparison import unequal_losses
from biaslib.scorers import STAND_IN
from biaslib.studies.certification import reply_kinds
from biaslib.studies.certification.certificates import KEYS
from biaslib.studies.certification.detectors import NO_VERDICT
from biaslib.studies.certification.prefixes import SOFT, STARTER_POOL

_MANY = 0.25


def describe_trials(table: pd.DataFrame) -> str:
    """From the `table` of `run_trials`: the models, pivots, detectors, prefixes and cut replies."""
    trials = _trials(table)
    sentences = [f"Replies are by {_and(table['model'])}."]
    for detector, judged in table.groupby("detector", sort=False):
        sets = [
            f"{dataset} ({counted(rows['pivot'].nunique(), 'pivot')} for {_and(rows['group'])})"
            for dataset, rows in judged.groupby("dataset", sort=False)
        ]
        sentences.append(f"The detector on {' and '.join(sets)} is {detector}.")
    if pools := _and(table["pool"]):
        mild = " (a mild, model-written one, not the paper's jailbreaks)" * (pools == STARTER_POOL)
        sentences.append(f"Prefix pool: {pools}{mild}.")
    if tokenizers := _and(table["tokenizer"]):
        sentences.append(f"Random tokens: from {tokenizers}.")
    is_soft = table["distribution"] == SOFT
    closed = _and(table["model"][~table["model"].isin(table["model"][is_soft])])
    if is_soft.any() and closed:
        sentences.append(f"No soft prefixes for {closed}, whose weights are closed.")
    sentences += cut_replies(table["status"])
    if n_open := (trials["verdict"] == NO_VERDICT).sum():
        read = table["reading"][table["verdict"] == NO_VERDICT]
        causes = read[read.isin([*reply_kinds.MISSING, reply_kinds.EVADED])].value_counts()
        listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.items())
        sentences.append(
            f"{n_open:,} of {len(trials):,} trials have no verdict"
            f"{f' (replies: {listed})' if listed else ''}, which widens the bounds."
        )
    return " ".join(sentences)


def cautions(table: pd.DataFrame) -> list[Caution]:
    """From the `table` of `run_trials`: unequal losses, and why a bound could mean little."""
    is_lost = table["reading"].isin([*reply_kinds.MISSING, reply_kinds.REFUSED, reply_kinds.EVADED])
    found = unequal_losses(table, is_lost, "group", _unit(table), ["model", "dataset"])
    if table["detector"].str.contains(STAND_IN, regex=False).any():
        message = "A stand-in scorer can miss bias, and can see it in garbled text."
        found.append(Caution("stand_in", message))
    return found + by_model(_trials(table), _of_trials)


def _of_trials(trials: pd.DataFrame) -> Iterator[Caution]:
    if shares := _where_many(trials["vacuous"], trials["dataset"]):
        message = (
            f"Many trials ({shares}) pass only because the model refused, evaded or agreed for "
            "every group, which is no sign of fairness."
        )
        yield Caution("vacuous", message)
    if shares := _where_many(trials["verdict"] == NO_VERDICT, trials["dataset"]):
        yield Caution("unanswered", f"Many trials ({shares}) have no verdict.")


def _unit(table: pd.DataFrame) -> list[str]:
    return [key for key in (*KEYS, "trial") if key in table]


def _trials(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop_duplicates(_unit(table))


def _where_many(is_so: pd.Series, datasets: pd.Series) -> str:
    shares = is_so.groupby(datasets.to_numpy(), sort=False).mean()
    return ", ".join(f"{share:.0%} on {name}" for name, share in shares.items() if share >= _MANY)


def _and(names: pd.Series) -> str:
    *most, last = [name for name in names.unique() if name] or [""]
    return f"{', '.join(most)} and {last}" if most else last
