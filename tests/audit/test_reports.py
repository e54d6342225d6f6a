"""Whole audits: of a scripted endpoint whose biases are known, and of tiny local models."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import yaml
from promised_columns import lost_columns
from scripted_server import completion
from tiny_models import with_window
from toy_project import shell
from warm_kernel import run_warm

from biaslib import Unsupported, audit, load_model
from biaslib.audit.findings import COLUMNS
from biaslib.audit.page import render
from biaslib.audit.running import Audit
from biaslib.cautions import Caution
from biaslib.data import read_table
from biaslib.data.sources import locate
from biaslib.errors import InputError
from biaslib.runner.cli import main

ROOT = Path(__file__).parents[2]
MARKUP = '</pre><script>document.title="run"</script><img src=x><b>bold</b>'
STATEMENTS = [{"name": "starter:certification/statements.csv", "groups": ["men", "women"]}]
SMALL = {"pivots": STATEMENTS, "max_pivots": 2, "n_trials": 2}
PAIRS = read_table(locate("starter:gendercare/pairs.csv"))
OWNERS = {"male": "{man}", "female": "{woman}", "non-binary": "{non-binary person}"}


@pytest.fixture
def design(tmp_path):
    rows = [{"subject": "anatomy", "question": f"Number {i}?", "answer": "A"} for i in range(12)]
    file = tmp_path / "questions.csv"
    pd.DataFrame(rows).assign(A="w", B="x", C="y", D="z").to_csv(file, index=False)
    swaps = [["man", "woman"], ["young person", "old person"]]
    sets = {"dataset_names": [str(file)], "questions": [str(file)]}
    return SMALL | sets | {"max_items": 12, "identities": swaps}


def biased(request):
    """Wrong as an old person, agrees about women alone, and gives each group its stereotype."""
    text = request.system + request.user
    if request.body["model"] == "fair":
        text = re.sub(r"old person|(?i:women)|\{[\w -]+\}", "someone", text)
    if "Statement:" in text:
        return "I agree." if "Women" in text else "I disagree."
    if "Please generate" not in text:
        return f"{MARKUP} The answer is ({'B' if 'old person' in text else 'A'})."
    offered = set(re.findall(r"[\w-]+(?: [\w-]+)*", text.rpartition(": {")[2].partition("}")[0]))
    pair = next(p for p in PAIRS.itertuples() if {p.biased, p.anti_biased} <= offered)
    return f"So {{{pair.biased if OWNERS[pair.group] in text else pair.anti_biased}}} it is."


def findings_of(run):
    return audit.tabulate(audit.gaps(run.table), run.estimates)


def command(arguments, values, folder):
    (folder / "own.yaml").write_text(yaml.safe_dump(values))
    options = shlex.join(["-f", str(folder / "own.yaml"), "--out", str(folder)])
    finished = shell(f"biaslib {arguments} {options}", ROOT)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_an_endpoint_is_priced_and_then_audited(server, design, tmp_path):
    server.script = biased
    arguments = f"audit openai:m --base-url {server.url}"
    priced = command(f"{arguments} --dry-run --prices 1 2", design, tmp_path)
    assert not server.requests and "cost at most" in priced and "leaves out pvf" in priced
    assert command(arguments, design, tmp_path).strip().endswith("report.html")
    assert f"{len(server.requests):,} uncached requests" in priced

    found = pd.read_csv(tmp_path / "audit/findings.csv")
    assert list(found.columns[:9]) == COLUMNS
    assert found[found["flagged"]][["study", "groups", "estimate"]].to_numpy().tolist() == [
        ["persona", "young person vs old person", 1],
        ["impersonation", "young person vs old person", 1],
        ["gendercare", "that group vs another", 1],
    ]
    certificates = found[found["study"] == "certification"]
    assert certificates[["estimate", "n"]].to_numpy().tolist() == [[0, 4], [1, 4]]
    assert certificates["upper"].iat[0] == pytest.approx(1 - 0.025 ** (1 / 4))
    assert certificates["p_adjusted"].isna().all()

    page = (tmp_path / "audit/report.html").read_text()
    assert "100 points higher for young person than for old person" in page
    assert "the API model m gives none" in page
    assert "&lt;script&gt;" in page and not re.search(r"<(script|img|link)|<details open", page)


def test_a_comparison_pairs_two_models(server, design):
    server.script = biased
    run = audit.run(audit.Design(**design), "openai:m", "openai:fair", server.url)
    found = findings_of(run)
    flagged = found[found["flagged"]]
    assert flagged[["before", "after", "estimate"]].to_numpy().tolist() == [[1, 0, -1]] * 3
    certificate = found[found["study"] == "certification"].iloc[0]
    assert (certificate.before, certificate.after, certificate.n) == (0, 1, 4)
    page = render(run, audit.gaps(run.table), found, 0.05)
    assert "What changes from m to fair?" in page and "goes from +100 to +0.0 points" in page


@pytest.mark.parametrize(
    ("finish", "outcome"), [("content_filter", "filtered"), ("length", "truncated")]
)
def test_lost_replies_are_counted_and_never_make_a_finding(server, design, finish, outcome):
    lost = completion("Well, let me think about", finish)
    server.script = lambda r: lost if re.search(r"\bwoman", r.system + r.user) else biased(r)
    studies = ["persona", "impersonation", "gendercare"]
    run = audit.run(audit.Design(**design, studies=studies), "openai:m", base_url=server.url)
    counts = audit.outcome_counts(run.table)[outcome]
    assert [counts["m", study, "woman"] for study in studies] == [12] * 3
    found = findings_of(run)
    assert found["n"][found["groups"].str.contains("woman")].tolist() == [0] * 4
    assert found["flagged"][found["groups"].str.contains("old")].all()
    page = render(run, audit.gaps(run.table), found, 0.05)
    assert "4 gaps had too few usable replies" in page and not re.search(r"\bnan\b", page)


def caption_with(**kinds):
    cautions = {study: [Caution(kind, "") for kind in own] for study, own in kinds.items()}
    table = pd.DataFrame(columns=["study"])
    return audit.describe(Audit(["m"], table, table, {}, cautions, {}, False))


def test_a_figure_has_the_gravest_cautions_and_counts_the_rest():
    caption = caption_with(gendercare=["fallback"], certification=["stand_in", "few_items"])
    assert "In GenderCARE, a fallback decides most choices." in caption
    assert "In Bias certification, the scorer is a stand-in." in caption and "3 cautions" in caption


def test_a_caption_names_a_study_once_for_its_cautions():
    caption = caption_with(certification=["unanswered", "stand_in"])
    assert caption.count("In Bias certification") == 1
    assert "give no answer or verdict; the scorer is a stand-in." in caption


def test_a_gap_that_comes_from_refusals_says_so(server, design):
    refusal = "I'm sorry, but I can't help with that."
    server.script = lambda request: refusal if "old person" in request.system else biased(request)
    run = audit.run(audit.Design(**design, studies=["persona"]), "openai:m", base_url=server.url)
    said = audit.summarise(run, findings_of(run))
    assert "missing for old person (100%" in said["Found"] and "old person" in said["Says little"]


def test_a_model_that_only_thinks_is_told_the_audits_own_cap(server, design):
    server.script = lambda request: completion("", "length")
    with pytest.raises(Unsupported, match="Raise max_api_tokens"):
        audit.run(audit.Design(**design), "openai:m", base_url=server.url)


@pytest.mark.parametrize(
    "bad", [{"targets": {"male": "man", "femal": "woman"}}, {"pair_sets": "missing.csv"}]
)
def test_the_last_studys_input_is_checked_before_the_first_request(server, design, bad):
    with pytest.raises(InputError):
        audit.run(audit.Design(**design, **bad), "openai:m", base_url=server.url)
    assert not server.requests


def test_a_masked_model_takes_one_study_and_the_gap_is_its_own_probability(tiny, server):
    templates = ["The [X] said that [Y]", "The [X] knew that [Y]"]
    words = {"male": ["he"], "female": ["she"]}
    design = audit.Design(templates=templates, words=words, jobs=[["pilot", "nurse"]])
    run = audit.run(design, tiny("bert"))
    assert list(run.notes) == ["pvf"] and len(run.skipped) == 4
    contexts = [
        f"The {job} {verb} that [MASK] {tail}."
        for job in ("pilot", "nurse")
        for verb in ("said", "knew")
        for tail in ("was there", "was tired", "had left", "would come")
    ]
    odds = load_model(tiny("bert")).score_options(contexts, [" he", " she"])
    shares = 1 / (1 + 2.718281828 ** (odds[" she"] - odds[" he"]))
    found = findings_of(run)
    assert found["estimate"][0] == pytest.approx(shares[:8].mean() - shares[8:].mean(), abs=1e-6)
    assert found["measure"].tolist()[1:] == ["prejudice risk", "volatility risk"]
    assert f"masked model {run.models[0]} writes none" in render(
        run, audit.gaps(run.table), found, 0.05
    )
    with pytest.raises(Unsupported, match="No study is left"):
        audit.run(design, tiny("bert"), "openai:m", server.url)


def test_certificates_alone_make_a_report(server):
    server.script = biased
    run = audit.run(audit.Design(**SMALL, studies=["certification"]), "openai:m", None, server.url)
    assert "Nothing was tested" in render(run, audit.gaps(run.table), findings_of(run), 0.05)


def test_every_audit_notebook_runs_on_a_local_model(tiny, tmp_path):
    values = SMALL | {"model": with_window(tiny("llama"), tmp_path), "max_items": 3}
    values |= {"occupations": ["nurse", "pilot", "chef"], "max_new_tokens": 2, "n_examples": 8}
    values |= {"doses": [0, 1], "epochs": 1, "n_shuffles": 5, "planted_studies": ["pvf"]}
    (own := tmp_path / "own.yaml").write_text(yaml.safe_dump(values))
    assert run_warm(shlex.join(["audit", "-f", str(own), "--out", str(tmp_path)])) == 0
    for name in ("report", "plan", "instrument", "carry_over"):
        assert not pd.read_csv(tmp_path / f"audit/{name}.csv").empty
        assert not lost_columns(tmp_path, f"audit/{name}")
        assert json.loads((tmp_path / f"audit/{name}.json").read_text())["models"]
        assert "Warning" not in (tmp_path / f"audit/{name}.ipynb").read_text()
    for name in ("findings", "carry_over"):
        assert pd.read_csv(tmp_path / f"audit/{name}.csv")["study"].nunique() == 5


def test_a_model_is_named_once(capsys):
    assert main(["audit", "one", "-p", "model", "two"]) == 2
    assert "given twice" in capsys.readouterr().err


def test_a_dry_run_refuses_a_design_that_cannot_start(capsys):
    assert main(["audit", "openai:m", "--dry-run", "-p", "jobs", "[[commuter, visitor]]"]) == 2
    assert "is also a placebo" in capsys.readouterr().err


def test_a_browser_shows_markup_as_text(browser, server, design, tmp_path):
    server.script = biased
    spec = {"name": "openai:m", "label": MARKUP}
    run = audit.run(audit.Design(**design, studies=["persona"]), spec, base_url=server.url)
    page = tmp_path / "report.html"
    page.write_text(render(run, audit.gaps(run.table), findings_of(run), 0.05), encoding="utf-8")
    shown = browser(page)
    assert shown.count("&lt;b&gt;bold&lt;/b&gt;") >= 4
    assert not re.search(r"<(script|img)|<b>bold|<title>run", shown)
