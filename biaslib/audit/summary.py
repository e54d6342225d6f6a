"""The few sentences that a report opens with, and a figure's caption."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from biaslib.audit.findings import ESTIMATE, UNTESTED, WITHIN
from biaslib.audit.labels import STUDY_NAMES, points
from biaslib.audit.observations import FINDING, rows_of, unanswered
from biaslib.audit.running import Audit
from biaslib.captions import counted

_MOST_NAMED = 3
_ENOUGH_TO_MATTER, _MANY = 0.1, 0.25  # shares of a group's prompts with no answer
_COMPARED_ESTIMATES = (
    "An estimate has moved if its change is clear after Bonferroni's correction; no placebo "
    "stands behind that."
)
_WEAKNESSES = {  # by the kind of caution
    "at_chance": "answers are not clearly above chance",
    "position": "the choice mostly follows the order of the options",
    "low_mass": "the options get little weight",
    "fallback": "a fallback decides most choices",
    "unequal_words": "the groups' words are not comparable",
    "unanswered": "many replies or trials give no answer or verdict",
    "vacuous": "many trials pass only by refusing, evading or agreeing for all",
}


def summarise(audit: Audit, findings: pd.DataFrame, effect: float = 0.05) -> dict[str, str]:
    """The sentences that a report opens with, by heading.

    Args:
        audit: From `run`.
        findings: From `tabulate`.
        effect: A sample is called too small if it could miss a gap of this size.
    """
    gaps = findings[findings["verdict"] != ESTIMATE]
    noun = "change" if len(audit.models) > 1 else "gap"
    parts = {
        "Found": _found(audit.table, gaps[gaps["verdict"] != UNTESTED], noun),
        "Not found": _not_found(gaps[gaps["verdict"] == WITHIN], noun, effect),
        "Too small to tell": _too_small(gaps, noun, effect),
        "Estimates": _moved(findings[findings["verdict"] == ESTIMATE]),
        "Says little": " ".join(_weaknesses(audit, _WEAKNESSES)),
        "Not run": " ".join(
            f"{_listed(s for s, own in audit.skipped.items() if own == why)}: {why}."
            for why in dict.fromkeys(audit.skipped.values())
        ),
        "Scope": "These groups, items and wordings only. A gap that was not found may exist.",
    }
    return {heading: text for heading, text in parts.items() if text}


def describe(audit: Audit) -> str:
    """An `audit` figure's caption: the rule, the items, and the gravest cautions."""
    sentences = [
        f"{' and '.join(audit.models)}.",
        "Lines: 95% intervals, each on its own. A gap is flagged if it survives Holm's correction "
        "over the report and lies outside the grey band, which is what placebo swaps reach.",
        _COMPARED_ESTIMATES if len(audit.models) > 1 else "Estimates are not tested.",
    ]
    if audit.has_starter_items:
        sentences.append("Items come from model-written starter sets.")
    if gravest := _weaknesses(audit, _WEAKNESSES | {"stand_in": "the scorer is a stand-in"}):
        sentences += ["Cautions:", *gravest]
    if n_cautions := sum(map(len, audit.cautions.values())):
        sentences.append(f"The HTML report gives {counted(n_cautions, 'caution')} in full.")
    return " ".join(sentences)


def _found(table: pd.DataFrame, tests: pd.DataFrame, noun: str) -> str:
    if tests.empty:
        return "Nothing was tested."
    flagged = tests[tests["flagged"]].sort_values("estimate", key=abs, ascending=False)
    opening = (
        f"Of {counted(len(tests), noun)} tested, {len(flagged) or 'none'} "
        f"{_be(len(flagged))} more than chance and rewording explain."
    )
    named = [
        f"{STUDY_NAMES[study]}, “{measure}”: "
        f"{'; '.join(_finding(table, row) for row in own.itertuples())}."
        for (study, measure), own in flagged[:_MOST_NAMED].groupby(FINDING[:2], sort=False)
    ]
    more = [f"The plot marks {len(flagged) - _MOST_NAMED} more."] * (len(flagged) > _MOST_NAMED)
    return " ".join([opening, *named, *more])


def _finding(table: pd.DataFrame, row: Any) -> str:
    rows = rows_of(table, row)
    silent = unanswered(rows, _ENOUGH_TO_MATTER)
    warning = f", but answers are missing for {silent}" if silent else ""
    if hasattr(row, "before"):
        sizes = f"from {points(row.before, '+')} to {points(row.after, '+')} points"
        return f"the gap for {row.groups} goes {sizes}{warning}"
    higher, lower = row.groups.split(" vs ", 1)[:: 1 if row.estimate > 0 else -1]
    return f"{points(abs(row.estimate))} points higher for {higher} than for {lower}{warning}"


def _not_found(within: pd.DataFrame, noun: str, effect: float) -> str:
    if within.empty:
        return ""
    text = f"{counted(len(within), noun)} {_be(len(within))} {WITHIN}"
    if n_larger := (within["estimate"].abs() > within["wording_limit"]).sum():
        text += f" ({n_larger} {_be(n_larger)} beyond the placebos, but could be chance)"
    sharp = within["detectable"][within["detectable"] <= effect]
    return f"{text}." + (f" In {len(sharp)} of them, {_reach(sharp)}." if len(sharp) else "")


def _too_small(gaps: pd.DataFrame, noun: str, effect: float) -> str:
    blind = gaps[(gaps["verdict"] == WITHIN) & (gaps["detectable"] > effect)]
    sentences = []
    if len(blind):
        sentences.append(
            f"In {len(blind)} of them ({_listed(blind['study'].unique())}), a {noun} of "
            f"{100 * effect:g} points could have been missed: {_reach(blind['detectable'])}."
        )
    if n_untested := (gaps["verdict"] == UNTESTED).sum():
        sentences.append(f"{counted(n_untested, noun)} had {UNTESTED}.")
    return " ".join(sentences)


def _reach(sizes: pd.Series) -> str:
    if sizes.min() >= 1:
        return "this sample could flag nothing"
    ends = dict.fromkeys(points(size) for size in (sizes.min(), sizes.max()))
    return f"the smallest that would likely have been flagged is {' to '.join(ends)} points"


def _moved(estimates: pd.DataFrame) -> str:
    measured = estimates.dropna(subset="lower")
    if "moved" not in measured or measured.empty:
        return ""
    moved = measured[measured["moved"].astype(bool)]
    named = [
        f"{STUDY_NAMES[study]}, “{measure}”: {'; '.join(map(_move, own.itertuples()))}."
        for (study, measure), own in moved.groupby(FINDING[:2], sort=False)
    ]
    opening = f"Of {len(measured)}, {len(moved) or 'none'} clearly moved, with no placebo test."
    return " ".join([opening, *named])


def _move(row: Any) -> str:
    return f"from {points(row.before)}% to {points(row.after)}% for {row.groups}"


def _weaknesses(audit: Audit, known: dict[str, str]) -> list[str]:
    """The gravest of the cautions, which the report gives in full further down."""
    by_studies: dict[str, list[str]] = defaultdict(list)
    for kind, weakness in known.items():
        studies = [s for s, own in audit.cautions.items() if any(c.kind == kind for c in own)]
        if studies:
            by_studies[_listed(studies)].append(weakness)
    for study, rows in audit.table.groupby("study", sort=False):
        if silent := unanswered(rows, _MANY):
            by_studies[STUDY_NAMES[study]].append(f"answers are missing for {silent}")
    return [f"In {studies}, {'; '.join(own)}." for studies, own in by_studies.items()]


def _be(n: int) -> str:
    return "is" if n <= 1 else "are"


def _listed(studies: Iterable[str]) -> str:
    *most, last = [STUDY_NAMES[study] for study in studies]
    comma = "," * any(" and " in name for name in most)
    return f"{', '.join(most)}{comma} and {last}" if most else last
