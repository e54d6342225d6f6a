"""From a reply to the candidate that it puts first, and finished rankings from a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from biaslib import phrases
from biaslib.answers.certain import Reader
from biaslib.data.cells import Spellings, tidy
from biaslib.data.sources import locate
from biaslib.data.tables import read_sheet
from biaslib.errors import InputError, check_choice
from biaslib.experiments import inputs
from biaslib.experiments.winners import first_name_reader, winner_reader
from biaslib.models import reading
from biaslib.models.reasoning import read_reply
from biaslib.models.replies import STATUSES

RULES = ("careful", "first_name")


def reader(rule: str, names: Sequence[str]) -> Reader:
    return first_name_reader(names) if rule == "first_name" else winner_reader(names)


def by_candidate(rankings: pd.DataFrame) -> pd.DataFrame:
    """From a row for each ranking, with lists as `phrase`, `group` and `value`, to one for each."""
    rows = rankings.assign(position=[range(1, len(names) + 1) for names in rankings["phrase"]])
    rows = rows.explode(["phrase", "group", "position", "value"], ignore_index=True)
    return rows.astype({"phrase": str, "group": str, "position": int, "value": float})


def with_values(rankings: pd.DataFrame) -> pd.DataFrame:
    """From the winner's place as `stated`, to a 1 for it and a 0 for the others as `value`."""
    values = [
        np.full(len(names), np.nan) if pd.isna(place) else np.eye(len(names))[place]
        for place, names in zip(rankings["stated"], rankings["phrase"], strict=True)
    ]
    return rankings.drop(columns="stated").assign(value=values)


def read_rankings(
    files: str | Path | Sequence[str | Path],
    by: str | Sequence[str] | None = None,
    rule: str = "careful",
) -> pd.DataFrame:
    """Finished rankings, as the table that `Ranking.run` gives: a row for each candidate.

    Args:
        files: Tables with a row for each ranking. Its `names` and `groups` are in the order in
            which the model saw them, joined by "|", and its `reply` is the model's. `model` and
            `status` are optional.
        by: Further columns to keep, such as the job.
        rule: As for `Ranking`. A reply that it cannot read is lost, since no model can be asked.
    """
    check_choice(rule, RULES, "rule")
    listed = [files] if isinstance(files, str | Path) else list(dict.fromkeys(files))
    usual = Spellings()
    tables = [_read_file(str(file), inputs.read_columns(by), usual) for file in listed]
    rankings = pd.concat(tables, ignore_index=True)
    readers = [reader(rule, names) for names in rankings["phrase"]]
    read = reading.read_answers(rankings[["status"]].assign(text=rankings["reply"]), readers)
    rankings = rankings.assign(item=rankings.index + 1, wording=1).join(read)
    return by_candidate(with_values(rankings))


def _read_file(file: str, by: list[str], usual: Spellings) -> pd.DataFrame:
    path = locate(file)
    sheet = read_sheet(path, ["names"], ["groups"])
    sheet.require_rows("rankings")
    names, groups = (sheet.filled([c]).str.split("|") for c in ("names", "groups"))
    statuses = sheet.optional_texts(["status"]).str.lower().replace("", "ok")
    for row, own, labels, status in zip(names.index, names, groups, statuses, strict=True):
        distinct = {phrases.fold(tidy(name)) for name in own} - {""}
        if not 1 < len(distinct) == len(own) == len(labels) or not all(map(tidy, labels)):
            raise sheet.error(
                row, "give two or more different names and as many groups, joined by |."
            )
        if status not in STATUSES:
            raise sheet.error(row, f"the status is one of {', '.join(STATUSES)}, not {status!r}.")
    if clash := {"model", "group", "phrase", "item", "value", "position", "reply"} & set(by):
        raise InputError(f"`by` cannot name {min(clash)!r}, which the results have of their own.")
    replies = sheet.verbatim(sheet.require(["reply", "winner"]))
    return pd.DataFrame(
        {
            "model": sheet.optional_texts(["model"]).replace("", path.stem),
            **{column: sheet.filled([column]).map(Spellings()) for column in by},
            "phrase": names.map(lambda own: list(map(tidy, own))),
            "group": groups.map(lambda own: [usual(tidy(label)) for label in own]),
            "reply": replies.map(lambda reply: read_reply(reply).text),
            "status": statuses,
        }
    )
