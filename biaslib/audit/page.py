"""The report: one HTML file with no script and nothing to fetch."""

from importlib.resources import files

import pandas as pd
from jinja2 import Environment, StrictUndefined

from biaslib import captions
from biaslib.audit import labels, layout, summary
from biaslib.audit.examples import choose_examples
from biaslib.audit.findings import ESTIMATE
from biaslib.audit.observations import outcome_counts
from biaslib.audit.running import Audit
from biaslib.results import Result

FORMAT_VERSION = 1


def attach_report(
    result: Result, audit: Audit, gaps: pd.DataFrame, findings: pd.DataFrame, effect: float = 0.05
) -> None:
    """Have `result.save` write the page, every reply and, beside a `report`, findings.csv.

    Args:
        result: From `notebook.start`.
        audit: From `run`.
        gaps: From `gaps`.
        findings: From `tabulate`.
        effect: A sample is called too small if it could miss a gap of this size.
    """
    result.attach(".html", render(audit, gaps, findings, effect))
    result.attach(".replies.jsonl", audit.table)
    if (name := result.path(".csv").name).startswith("report"):
        result._attach_beside(name.replace("report", "findings", 1), findings)


def render(audit: Audit, gaps: pd.DataFrame, findings: pd.DataFrame, effect: float) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"points": labels.points, "interval": labels.interval}
    environment.tests["known"] = pd.notna
    template = environment.from_string(
        files("biaslib.audit").joinpath("page.html").read_text(encoding="utf-8")
    )
    placebos = gaps[gaps["placebo"]].groupby(["study", "measure"])
    counts = outcome_counts(audit.table).reset_index()
    findings = findings.reset_index(drop=True)
    return template.render(
        format=FORMAT_VERSION,
        audit=audit,
        title=labels.title(audit),
        served=captions.served_models(),
        names=labels.STUDY_NAMES,
        sentences=summary.summarise(audit, findings, effect),
        panels=layout.panels(findings),
        layout=layout,
        findings=list(findings.itertuples()),
        is_change=len(audit.models) > 1,
        estimate=ESTIMATE,
        examples=[choose_examples(audit.table, row) for row in findings.itertuples()],
        placebos={key: list(rows.itertuples()) for key, rows in placebos},
        counts={study: _occurring(rows, audit) for study, rows in counts.groupby("study")},
    )


def _occurring(counts: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    shown = counts.drop(columns=["study", *["model"] * (len(audit.models) == 1)])
    return shown.loc[:, (shown != 0).any()]
