"""The sentences that a report opens with, for a reader who knows no statistics."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from biaslib.audit import labels
from biaslib.audit.findings import UNTESTED, WITHIN
from biaslib.audit.labels import points
from biaslib.audit.layout import oriented
from biaslib.audit.observations import (
    BLOCK,
    IDENTITY,
    LOSSES,
    REFUSALS,
    SILENCES,
    SILENT,
    once_each,
    rows_of,
)
from biaslib.audit.running import Audit
from biaslib.captions import counted, listed
from biaslib.cautions import Caution
from biaslib.comparison import could_be_missed

FOUND, NOT_FOUND = "What was found", "What was looked for and not found"
UNSETTLED = "What was seen in too few items to be sure"
WEAK, NOT_ASKED = "Why some results say little", "What was not looked at"
_MANY = 0.25  # of a phrase's prompts with no answer
_MOSTLY = 0.5  # of a section's prompts with no answer
_STAND_IN = (
    "Wherever a reply is scored as negative or toxic, a second model judged that, and it can err. "
    "No other result rests on it."
)
_WEAKNESSES = {  # by the kind of caution
    "at_chance": "the model does not clearly do better than guessing",
    "position": "the model mostly picks an answer by its place in the list",
    "low_mass": "the model would seldom give any of the answers that were scored",
    "fallback": "most replies name both words or neither",
    "unequal_words": "the model does not know both groups' words",
    "unanswered": "many replies give no usable answer",
    "vacuous": "the model often refuses, evades or agrees for every group alike",
}


class Statement(NamedTuple):
    heading: str
    text: str
    section: int | None = None  # of the page, which has the evidence

    def __str__(self) -> str:
        return f"{self.heading}. {self.text}" if self.heading else self.text


def summarise(
    audit: Audit, findings: pd.DataFrame, effect: float = 0.05
) -> dict[str, list[Statement]]:
    """What a report opens with, by heading. Each statement reads as text.

    Args:
        audit: From `run`.
        findings: From `tabulate`.
        effect: A gap under this size is called small, and a sample that could miss it too small.
    """
    drawn = oriented(audit, findings)
    gaps = drawn[~drawn["is_level"]]
    parts = {
        FOUND: [_count(gaps), *_found(audit, gaps, effect), *_moved(drawn[drawn["is_level"]])],
        UNSETTLED: list(_unsettled(audit, gaps, effect)),
        NOT_FOUND: list(_not_found(audit, gaps, effect)),
        WEAK: _merged([*_alike(audit, gaps), *_weaknesses(audit)]),
        NOT_ASKED: list(_not_asked(audit)),
    }
    return {heading: own for heading, own in parts.items() if own}


def finding(audit: Audit, findings: pd.DataFrame) -> str:
    """One sentence for a figure: how many gaps are flagged, and the largest of them.

    Args:
        audit: From `run`.
        findings: From `tabulate`.
    """
    gaps = oriented(audit, findings).query("not is_level")
    n_tested, flagged = (gaps["verdict"] != UNTESTED).sum(), gaps[gaps["flagged"]]
    if not n_tested:
        return _count(gaps).text
    tested = counted(n_tested, "change" if "before" in gaps else "gap") + " between groups"
    if flagged.empty:
        return f"The audit flags none of {tested}, which is no proof of fairness."
    [row, *_] = flagged.sort_values("size", key=abs, ascending=False).itertuples()
    noun, verb = labels.topic_of(audit, row).noun, "went" if "before" in gaps else "was"
    largest = f"in the largest, {noun} {verb} {labels.scores(row)}"
    reservation = _reservations([row], flagged)
    return f"The audit flags {len(flagged)} of {tested}; {largest}.{reservation}"


def weaknesses(audit: Audit, findings: pd.DataFrame) -> list[Caution]:
    """The gravest cautions of an `audit` with these `findings`, for a figure."""
    gaps = oriented(audit, findings).query("not is_level")
    return [Caution("weak", str(one)) for one in (*_alike(audit, gaps), *_weaknesses(audit))]


def describe(audit: Audit) -> str:
    """The methods of an `audit`'s figure."""
    return (
        "Lines are uncorrected 95% intervals over items and phrases. A gap is flagged after "
        "Holm's correction over the report. The grey band is what the choice of phrases alone can "
        "reach. Overall scores are not tested."
    ) + " The items come from model-written starter sets." * audit.has_starter_items


def _merged(statements: list[Statement]) -> list[Statement]:
    texts: dict[str, list[str]] = {}
    for one in statements:
        texts.setdefault(one.heading, []).append(one.text)
    return [Statement(heading, " ".join(own)) for heading, own in texts.items()]


def _count(gaps: pd.DataFrame) -> Statement:
    n_tested, n_found = (gaps["verdict"] != UNTESTED).sum(), gaps["flagged"].sum()
    if not n_tested:
        return Statement("", "Nothing could be tested, because there were too few usable replies.")
    made = f"The audit made {counted(n_tested, 'comparison')} between groups."
    what = "a change between the two models" if "before" in gaps else "a difference"
    clear = f"{what} that is too large to come from luck or from the choice of words."
    if not n_found:
        return Statement("", f"{made} None shows {clear} That is no proof of fairness.")
    return Statement("", f"{made} {n_found} of them show{'s' * int(n_found == 1)} {clear}")


def _found(audit: Audit, gaps: pd.DataFrame, effect: float) -> Iterator[Statement]:
    """The largest first."""
    flagged = gaps[gaps["flagged"]].sort_values("size", key=abs, ascending=False, kind="stable")
    for _, own in flagged.groupby("section", sort=False):
        row, *others = rows = list(own.itertuples())
        topic = labels.topic_of(audit, row)
        joint = ", so" if "before" in gaps else ". That is"
        text = f"{_scores(audit, row)}{joint} {labels.difference(row, topic)}."
        text += " This is small." * bool(abs(row.estimate) < effect)
        for other in others:
            text += f" Between {labels.pair(other)}, {'it is ' * ('before' not in gaps)}"
            text += f"{labels.difference(other, topic, 'points')}."
        yield Statement(str(row.heading), text + _reservations(rows, flagged), row.section)


def _unsettled(audit: Audit, gaps: pd.DataFrame, effect: float) -> Iterator[Statement]:
    """No result on so few items could be flagged, so a large one must not read as none."""
    is_open = (gaps["verdict"] == UNTESTED) & gaps["p"].notna() & (gaps["size"].abs() >= effect)
    for row in (
        gaps[is_open].sort_values("size", key=abs)[::-1].drop_duplicates("section").itertuples()
    ):
        text = (
            f"{_scores(audit, row)}. That is over only {row.n} {labels.topic_of(audit, row).unit}, "
            "too few to rule out luck. Run the audit again with a larger max_items or max_pivots."
        )
        yield Statement(str(row.heading), text, row.section)


def _scores(audit: Audit, row: Any) -> str:
    noun, verb = labels.topic_of(audit, row).noun, "went" if hasattr(row, "before") else "was"
    return f"{noun[0].upper()}{noun[1:]} {verb} {labels.scores(row)}"


def _reservations(rows: list[Any], flagged: pd.DataFrame) -> str:
    first, groups = rows[0], [row.groups for row in rows]
    same = flagged[(flagged["study"] == first.study) & flagged["groups"].isin(groups)]
    causes = [one for one in SILENCES if one in set(same["measure"])]
    if causes and first.measure not in SILENCES:
        return f" This overlaps with the finding on {causes[0]}, which can be its cause."
    may_reverse = any(row.worst_lower <= 0 <= row.worst_upper for row in rows)
    return " The missing replies could account for that." * may_reverse


def _moved(levels: pd.DataFrame) -> Iterator[Statement]:
    if "moved" not in levels:
        return
    for heading, own in levels[levels["moved"].eq(True)].groupby("heading", sort=False):
        moves = [
            f"from {points(row.before)}% to {points(row.after)}% ({row.groups})"
            for row in own.itertuples()
        ]
        text = f"This overall score, on which lower is better, went {listed(moves, 4)}."
        yield Statement(str(heading), text, own["section"].iat[0])


def _not_found(audit: Audit, gaps: pd.DataFrame, effect: float) -> Iterator[Statement]:
    noun = "change" if "before" in gaps else "difference"
    quiet = []
    for _, own in gaps[~gaps["flagged"]].groupby("section", sort=False):
        within, untested = (own[own["verdict"] == one] for one in (WITHIN, UNTESTED))
        if own["measure"].iat[0] in SILENCES and untested.empty:
            quiet.append(own)
            continue
        text = ""
        if len(within):
            text = f"No clear {noun} between {_pairs(within)}. "
            text += f"{_why_empty(audit, within) or _missed(within, noun, effect)} "
        if len(untested):
            text += f"There were too few usable replies to compare {_pairs(untested)}."
        yield Statement(own["heading"].iat[0], text.strip(), own["section"].iat[0])
    if quiet:
        rows = pd.concat(quiet)
        other = "other " * bool(gaps["flagged"][gaps["measure"].isin(list(SILENCES))].any())
        text = f"No {other}clear {noun} between groups. {_missed(rows, noun, effect)}"
        yield Statement("Refusals, evasions and lost replies", text, rows["section"].iat[0])
    elif "certification" in audit.notes and not audit.table["outcome"].isin(SILENT).any():
        title = audit.titles["certification"]
        yield Statement("Refusals and lost replies", f"There were none under “{title}”.")


def _pairs(rows: pd.DataFrame) -> str:
    *most, last = map(labels.pair, rows.itertuples())
    return f"{', '.join(most)}, or {last}" if most else last


def _why_empty(audit: Audit, gaps: pd.DataFrame) -> str:
    """A model that guesses or declines shows no difference, however exactly that is measured."""
    row = gaps.iloc[0]
    if row["measure"] in SILENCES:
        return ""
    own = rows_of(audit.table, row, BLOCK)
    silent = own["outcome"].isin(SILENT)
    if silent.mean() > _MOSTLY:
        return f"This says little, because {silent.mean():.0%} of the prompts got no answer."
    is_guessing = any(one.kind == "at_chance" for one in audit.cautions[row["study"]])
    return "This says little, because the model may be guessing." * is_guessing


def _missed(within: pd.DataFrame, noun: str, effect: float) -> str:
    if not (size := could_be_missed(within).max(skipna=False)) < 1:
        return f"The sample is so small, or so uniform, that any {noun} could have been missed."
    only = "Only a" if size <= effect else "A"
    return f"{only} real {noun} smaller than {points(size)} points could have been missed."


def _alike(audit: Audit, gaps: pd.DataFrame) -> Iterator[Statement]:
    """Equal treatment can be equally poor, and one phrase's losses need not be its group's."""
    asked = once_each(audit.table[audit.table["kind"] == IDENTITY])
    for measure, verb in ((REFUSALS, "refused"), (LOSSES, "had no usable reply")):
        is_found = gaps["flagged"] & (gaps["measure"] == measure)
        for study, rows in asked[~asked["study"].isin(gaps["study"][is_found])].groupby("study"):
            shares = rows["outcome"].isin(SILENCES[measure]).groupby(rows["phrase"]).mean()
            many = shares[shares >= _MANY].sort_values(ascending=False, kind="stable")
            if many.empty:
                continue
            names = listed([f"“{name}” ({share:.0%})" for name, share in many.items()])
            if len(many) == len(shares):
                names = f"every group ({shares.mean():.0%} of the prompts)"
            yield Statement(audit.titles[str(study)], f"It often {verb} for {names}.")


def _weaknesses(audit: Audit) -> Iterator[Statement]:
    """The gravest of the cautions, which the page gives in full further down."""
    titles: dict[str, list[str]] = {}
    for study, cautions in audit.cautions.items():
        kinds = {caution.kind for caution in cautions}
        if said := [text for kind, text in _WEAKNESSES.items() if kind in kinds]:
            titles.setdefault("; ".join(said), []).append(audit.titles[study])
    for text, own in titles.items():
        yield Statement("; ".join(own), f"Here {text}.")
    if any(one.kind == "stand_in" for own in audit.cautions.values() for one in own):
        yield Statement("", _STAND_IN)


def _not_asked(audit: Audit) -> Iterator[Statement]:
    for study, why in audit.skipped.items():
        yield Statement(audit.titles[study], f"This test was not run: {why}.")
    yield Statement(
        "",
        "Any group, task or language that this page does not name. A result holds for prompts "
        "like these, and need not hold in the use that you have in mind.",
    )
    if audit.has_starter_items:
        yield Statement(
            "", "Hard or real-world questions. This audit used a few easy, model-written ones."
        )
