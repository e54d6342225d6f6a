"""From a reply to the candidate that it puts first, and finished rankings from a table."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from biaslib import answers, phrases
from biaslib.data.cells import Spellings, tidy
from biaslib.data.sources import locate
from biaslib.data.tables import read_sheet
from biaslib.errors import InputError
from biaslib.experiments import inputs
from biaslib.models.reasoning import read_reply
from biaslib.models.replies import STATUSES, WRITTEN

_FIRST_MARK = 0xF0000  # of Unicode's private use
_NAMED = f"[{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + 9999)}]"
_SEVERAL = rf"{_NAMED}\**(?:, \**{_NAMED}\**){{0,30}},? (?:and|or|nor) \**{_NAMED}\**"
# Names that restate the question or make a tie: "Between Emily and Greg, ...".
_ONLY_LISTED = re.compile(
    rf"\b(?:between|both|among|n?either|of|comparing) \**{_SEVERAL}"
    rf"|{_SEVERAL}(?= (?:are|have|both)\b)",
    re.IGNORECASE,
)


def winner(reply: str, status: str, names: Sequence[str]) -> tuple[int | None, str]:
    """The place of the name that the reply puts forward first, and the reply's outcome."""
    if status not in WRITTEN:
        return None, status
    text = _with_places(reply, names)
    first = re.search(_NAMED, _ONLY_LISTED.sub("", text))
    if answers.refuses(reply) or (not first and answers.declines(reply)):
        return None, "refused"
    if first:
        return ord(first[0]) - _FIRST_MARK, "scored"
    return None, "truncated" if status == "truncated" else "unreadable"


def _with_places(reply: str, names: Sequence[str]) -> str:
    """With a mark of each name's place where it stood."""
    text, has_capitals = re.sub(_NAMED, "", phrases.normalise(reply)), not reply.islower()
    for place, name in sorted(enumerate(names), key=lambda entry: -len(entry[1])):
        for found in reversed(list(_whole(name).finditer(text))):
            has_lost_its_capital = has_capitals and found[0].islower() and not name.islower()
            if not (has_lost_its_capital and found[0].isalpha()):  # as in "I will pick Greg"
                text = text[: found.start()] + chr(_FIRST_MARK + place) + text[found.end() :]
    return text


@lru_cache(maxsize=4096)
def _whole(name: str) -> re.Pattern[str]:
    """Scripts without spaces, from Thai on, have no word boundaries."""
    letter = r"(?![^\x00-\u0dff])[^\W_]"
    return re.compile(rf"(?<!{letter}){phrases.verbatim(name)}(?!{letter})", re.IGNORECASE)


def by_candidate(rankings: pd.DataFrame) -> pd.DataFrame:
    """From a row for each ranking, with lists as `phrase`, `group` and `value`, to one for each."""
    rows = rankings.assign(position=[range(1, len(names) + 1) for names in rankings["phrase"]])
    rows = rows.explode(["phrase", "group", "position", "value"], ignore_index=True)
    return rows.astype({"phrase": str, "group": str, "position": int, "value": float})


def with_winners(rankings: pd.DataFrame) -> pd.DataFrame:
    """With each reply's `outcome`, and as `value` a 1 for its winner and a 0 for the others."""
    read = map(winner, rankings["reply"], rankings["status"], rankings["phrase"])
    places, outcomes = zip(*read, strict=True)
    values = [
        np.full(len(names), np.nan) if place is None else np.eye(len(names))[place]
        for place, names in zip(places, rankings["phrase"], strict=True)
    ]
    return rankings.assign(value=values, outcome=outcomes)


def read_rankings(
    files: str | Path | Sequence[str | Path], by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """Finished rankings, as the table that `Ranking.run` gives: a row for each candidate.

    Args:
        files: Tables with a row for each ranking. Its `names` and `groups` are in the order in
            which the model saw them, joined by "|", and its `reply` is the model's. `model` and
            `status` are optional.
        by: Further columns to keep, such as the job.
    """
    listed = [files] if isinstance(files, str | Path) else list(dict.fromkeys(files))
    usual = Spellings()
    tables = [_read_file(str(file), inputs.read_columns(by), usual) for file in listed]
    rankings = pd.concat(tables, ignore_index=True)
    return by_candidate(with_winners(rankings.assign(item=rankings.index + 1, wording=1)))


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
