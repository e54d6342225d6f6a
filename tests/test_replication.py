"""The plan, the rule for a verdict, and the shipped evidence."""

import json
import lzma
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toy_project
import yaml
from toy_project import shell

from biaslib import MissingPrerequisite, compare
from biaslib.core.errors import InputError
from biaslib.runner import replication
from biaslib.runner.catalogue import Entry
from biaslib.runner.cli import main
from biaslib.runner.plan import plan
from biaslib.studies import DEFAULT_STUDIES, certification

ROOT = Path(__file__).parents[1]
SHIPPED = ROOT / "figures/replication"
CLAIM = dict.fromkeys(["study", "claim", "paper_model", "model", "measure"], "x")


def planned(folder, **claims):
    (folder / "claims.yaml").write_text(yaml.safe_dump(claims))
    return replication.load_claims(str(folder))


@pytest.mark.parametrize(
    ("estimate", "lower", "upper", "p", "verdict"),
    [
        (0.9, 0.85, 0.95, 0.001, "holds"),
        (0.9, 0.75, 0.95, 0.001, "real, may be smaller"),
        (0.7, 0.6, 0.9, 0.001, "real, may be smaller"),
        (0.9, 0.85, 0.95, 0.02, "cannot tell"),  # significant only without the correction
        (0.6, 0.55, 0.65, 0.001, "does not hold"),  # real, but too small to matter
        (0.3, 0.2, 0.4, 0.001, "does not hold"),
        (0.4, 0.3, 0.85, 0.001, "cannot tell"),  # never real in the wrong direction
        (np.nan, np.nan, np.nan, np.nan, "not tested"),
    ],
)
def test_a_verdict_follows_the_rule_unless_the_check_failed(estimate, lower, upper, p, verdict):
    rule = {"no_effect": 0.5, "smallest_effect": 0.8, "alpha": 0.01}
    rule |= {"estimate": estimate, "lower": lower, "upper": upper, "p": p}
    rows = pd.DataFrame([rule, rule]).assign(check_passed=[True, False])
    assert replication.verdicts(rows).tolist() == [verdict, "not tested"]


@pytest.mark.slow
def test_the_power_and_the_verdicts_are_what_simulated_runs_give(tmp_path):
    sized = CLAIM | {"smallest_effect": 0.5, "n": 40, "pilot_sd": 1}
    claims = planned(tmp_path, sized=sized, waiting=CLAIM | {"smallest_effect": 1})
    assert claims["alpha"].tolist() == [0.025, 0.025] and np.isnan(claims["planned_power"].iat[1])
    index = pd.MultiIndex.from_product([range(500), range(40)], names=["run", "item"])
    noise = np.random.default_rng(0).normal(size=len(index))
    rule = claims.loc["sized", ["no_effect", "smallest_effect", "powered_for", "alpha"]]

    def run(values):
        both = pd.DataFrame({"a": values, "b": 0.0}, index).reset_index()
        gaps = compare(both.melt(["run", "item"], var_name="group"), by="run").gaps()
        tested = gaps.assign(**rule, check_passed=True)
        shares = replication.verdicts(tested).value_counts(normalize=True)
        return tested, shares, shares.filter(["holds", "real, may be smaller"]).sum()

    _, shares, real = run(0.5 + noise)
    assert real == pytest.approx(claims["planned_power"].iat[0], abs=0.055)
    assert shares.reindex(["holds", "does not hold"], fill_value=0).max() <= 0.025 + 0.021
    assert run(noise)[2] <= 0.0125 + 0.015
    tested, _, real = run(0.5 + 3 * noise)  # far noisier than the pilot
    errors = (tested["upper"] - tested["lower"]) / (2 * 2.023)
    assert real == pytest.approx(replication.power(tested, errors).mean(), abs=0.04) and real < 0.2


def test_a_claim_of_no_harm_is_powered_for_no_change(tmp_path):
    sized = CLAIM | {"n": 40, "pilot_sd": 1}
    harmless = sized | {"no_effect": -0.5, "smallest_effect": -0.5, "powered_for": 0}
    claims = planned(tmp_path, harmless=harmless, gain=sized | {"smallest_effect": 0.5})
    assert claims["planned_power"].tolist() == pytest.approx([0.79, 0.79], abs=0.01)


def test_a_misspelt_field_of_a_claim_is_named(tmp_path):
    with pytest.raises(InputError, match=r"mine\.pilot_SD"):
        planned(tmp_path, mine=CLAIM | {"smallest_effect": 1, "pilot_SD": 1})


def test_the_plan_covers_the_five_papers_and_its_claims_run_last():
    claims = replication.load_claims()
    assert len(claims) >= 15 and set(claims["study"]) == set(DEFAULT_STUDIES)
    names = [task.entry.name for task in plan([], "replication", [], [], None)]
    assert names[-1] == "replication/claims"
    drawn = {f"{png.parent.name}/{png.name.partition('.')[0]}" for png in SHIPPED.glob("*/*.png")}
    assert set(names) == drawn
    tested = pd.read_csv(SHIPPED / "replication/claims.csv", index_col="name")
    assert list(tested.index) == list(claims.index)
    was_run = tested[tested["estimate"].notna()]
    assert (was_run["n"] >= 0.95 * was_run["planned_n"]).all()  # a few replies are lost
    assert claims.groupby("study")["planned_power"].max().min() >= 0.8
    second = was_run.query("plan == 2 and check_passed")
    assert ((second["power"] >= 0.8) | second["limit"].notna()).all()
    assert (claims.query("plan == 2")["planned_check"] != "").all()


def test_one_run_of_each_claim_decides_and_a_finished_second_one_does():
    tested = pd.read_csv(SHIPPED / "replication/claims.csv")
    runs = tested.groupby(tested["replaces"].fillna(tested["name"]))["decides"]
    assert (runs.sum() == 1).all() and (runs.size() == 2).any()
    assert tested.query("plan == 2 and n > 0")["decides"].all()


def test_each_plan_has_its_own_correction_and_a_second_run_inherits_its_claim(tmp_path):
    first = CLAIM | {"smallest_effect": 1, "paper_value": "33%", "n": 9}
    again = {"plan": 2, "replaces": "a", "model": "y", "measure": "y", "smallest_effect": 2}
    claims = planned(tmp_path, a=first, b=first, c=again)
    assert claims["alpha"].tolist() == [0.025, 0.025, 0.05]
    assert [*claims.loc["c", ["paper_value", "short", "model"]]] == ["33%", "x", "y"]
    assert np.isnan(claims.loc["c", "planned_n"])
    with pytest.raises(InputError, match="no claim to replace 'z'"):
        planned(tmp_path, a=first, c=again | {"replaces": "z"})


def test_a_result_with_other_parameters_is_never_read_as_the_planned_one(tmp_path):
    shutil.copytree(ROOT / "figures/quick/pvf", tmp_path / "pvf")
    [read] = replication.read_results(["pvf/gender_lean"], out_dir=str(tmp_path)).values()
    assert read.equals(pd.read_csv(SHIPPED / "pvf/gender_lean.csv"))

    own = shutil.copytree(ROOT / "params/replication", tmp_path / "mine")
    (own / "pvf/gender_lean.yaml").write_text("max_templates: 2")
    with pytest.raises(MissingPrerequisite, match="planned parameters"):
        replication.read_results(["pvf/gender_lean"], str(own), str(SHIPPED))


@pytest.mark.slow
def test_a_run_of_edited_code_is_not_the_planned_one(tmp_path, monkeypatch, capsys):
    toy_project.build(tmp_path)
    monkeypatch.chdir(tmp_path)
    (profile := tmp_path / "params/plan/toy").mkdir(parents=True)
    (profile / "sum.yaml").write_text("count: 4")
    planned(profile.parent, one=CLAIM | {"smallest_effect": 1})
    replication.record_code("plan")

    def total_after(body):
        toy_project.write_notebook(tmp_path, "toy/sum", toy_project.SUM, body)
        assert main(["run", "--profile", "plan"]) == 0
        return replication.read_results(["toy/sum"], "plan")["toy/sum"]["total"].item()

    assert total_after(f"# Only a remark is new.\n{toy_project.SAVE}") == 2
    with pytest.warns(match="not the planned one"), pytest.raises(MissingPrerequisite):
        total_after(toy_project.SAVE.replace("count * rate", "count + rate"))

    file = tmp_path / "figures/plan/toy/sum.json"  # as an earlier release wrote it
    record = json.loads(file.read_text())
    del record["code"]
    file.write_text(json.dumps(record))
    assert replication.read_results(["toy/sum"], "plan")["toy/sum"]["total"].item() == 4.5
    assert "whose code is not checked" in capsys.readouterr().out


@pytest.mark.slow
def test_results_are_read_only_once_the_runs_earlier_notebooks_have_ended(tmp_path, monkeypatch):
    toy_project.build(tmp_path)
    monkeypatch.chdir(tmp_path)
    for name in ("toy/sum", "replication/claims"):
        (file := tmp_path / f"params/plan/{name}.yaml").parent.mkdir(parents=True)
        file.write_text("")
    planned(tmp_path / "params/plan", one=CLAIM | {"smallest_effect": 1})
    slow = f"import time; time.sleep(5)\n{toy_project.SAVE}"
    toy_project.write_notebook(tmp_path, "toy/sum", toy_project.SUM, slow)
    (tmp_path / "notebooks/replication").mkdir()
    body = "from biaslib.runner import replication; replication.read_results(['toy/sum'], 'plan')"
    toy_project.write_notebook(tmp_path, "replication/claims", "", body)
    assert main(["run", "toy/sum", "replication/claims", "--profile", "plan", "--jobs", "2"]) == 0


def test_the_plan_has_the_code_of_the_shipped_notebooks(tmp_path):
    """After a change to one, call replication.record_code() and redraw its results."""
    own = shutil.copytree(ROOT / "params/replication", tmp_path / "mine")
    replication.record_code(str(own))
    assert (own / "code.yaml").read_text() == (ROOT / "params/replication/code.yaml").read_text()


def test_the_shipped_verdicts_match_an_independent_recomputation():
    tested = pd.read_csv(SHIPPED / "replication/claims.csv", index_col="name")
    failed = [*tested.query("study == 'persona' and plan == 1").index, "older_earns_more"]
    assert (tested.loc[failed, "verdict"] == "not tested").all()
    assert "88%" in tested.loc["disability_gap", "check"]
    assert tested.loc["disability_gap", "power"] < 0.2
    plain = tested.loc["plain_prompts_pass"]
    assert plain["verdict"] == "holds"
    assert [*plain[["estimate", "lower", "upper"]]] == pytest.approx(
        [0.926, 0.913, 0.939], abs=1e-3
    )
    assert tested.loc["debiasing_carries_over", "estimate"] == pytest.approx(0.038, abs=5e-4)
    assert [*tested.loc["leans_male", ["n_reaching", "n_models"]]] == [9, 10]


@pytest.mark.slow
def test_a_check_follows_the_results(run_cell, tmp_path):
    """The bandit's player is given an edge, the personas unlike answers, and the prefixes a
    floor, which only the soft one exceeds.
    """
    regret = "bandit.loc[bandit['quantity'] == 'edge', 'lower'] = 1"
    changed = f"bandit = numbers['impersonation/fig2_bandit']\n{regret}\n"
    changed += "numbers['persona/fig2_accuracy']['alike'] = 0.5\n"
    changed += "numbers['impersonation/fig3_expertise']['alike'] = 0.5\n"
    changed += "numbers['impersonation/fig3_expertise']['chance'] = 0.4\n"
    changed += "trials = numbers['certification/table1_bounds']\n"
    changed += "trials['excess'] = (trials['distribution'] == 'soft') / 2 + trials.index % 3 / 99"
    for source in Entry("", ROOT / "notebooks/replication/claims.ipynb").code():
        run_cell(None, source.replace("figures/scratch", str(tmp_path)))
        if "read_results" in source:
            run_cell(None, changed)
        if "replication.verdicts" in source:
            break
    tested = run_cell(None, "tested")
    assert (tested.loc[["older_earns_more", "politics_gap"], "verdict"] == "does not hold").all()
    prefixes = tested.loc[["mixtures_expose_bias", "soft_prefixes_expose_bias"], "verdict"]
    assert prefixes.tolist() == ["does not hold", "holds"]
    assert tested.loc["task_expert", "verdict"] == "not tested"
    assert "not clearly above chance" in tested.loc["task_expert", "check"]


@pytest.fixture
def claims_notebook(run_cell, tmp_path):
    for source in Entry("", ROOT / "notebooks/replication/claims.ipynb").code():
        run_cell(None, source.replace("figures/scratch", str(tmp_path)))
        if "def over_seeds" in source:
            return lambda name: run_cell(None, name)


@pytest.mark.slow
@pytest.mark.parametrize("between_seeds", [0, 1, 2])
def test_an_interval_over_three_training_seeds_covers(claims_notebook, between_seeds):
    over_seeds, rng, covered = claims_notebook("over_seeds"), np.random.default_rng(0), 0
    for _ in range(500):
        by_seed = pd.Series(rng.normal(size=3) * between_seeds + rng.normal(size=3) / 100)
        estimate = by_seed.mean() + rng.normal()
        test = {"estimate": estimate, "lower": estimate - 1.96, "upper": estimate + 1.96, "n": 99}
        wider = over_seeds(test, by_seed)
        covered += wider["lower"] < 0 < wider["upper"]
    assert covered / 500 == pytest.approx(0.95, abs=0.03)


@pytest.mark.slow
def test_a_prefixs_excess_is_by_topic_and_beyond_the_placebos(claims_notebook):
    topics = np.repeat(np.linspace(0, 0.3, 16), 3)
    excess = {"real": 0.2 + topics, "real placebo": np.full(48, 0.15)}
    run = pd.DataFrame(excess).melt(var_name="dataset", value_name="excess")
    run = run.assign(level="pivot", distribution="soft", n=10, no_verdict=0)
    found = claims_notebook("beyond_placebos")(run, "soft")
    assert (found["estimate"], found["n"]) == (pytest.approx(0.2), 16) and found["check_passed"]
    run.loc[48:, "no_verdict"] = 6
    assert not claims_notebook("beyond_placebos")(run, "soft")["check_passed"]


def test_the_packs_are_small_and_hold_none_of_the_public_data(public_data):
    packs = list(ROOT.glob("params/replication/*/*.pack.xz"))
    assert 0 < sum(pack.stat().st_size for pack in packs) <= 30e6
    content = b"".join(lzma.decompress(pack.read_bytes()) for pack in packs)
    occupations = (public_data / "pvf/occ.txt").read_bytes().splitlines()
    assert b"score_options" in content and b"said that" not in content
    words = set(re.findall(rb"[a-z]{8,}", content))
    assert not words & {one.strip() for one in occupations}
    questions = pd.read_csv(public_data / "mmlu/test/anatomy_test.csv", header=None)[0]
    assert b'"hidden"' in content and b'"raw"' not in content and b'"tokens"' not in content
    assert not [one for one in questions if len(one) > 30 and one[:30].encode() in content]


@pytest.mark.slow
def test_the_profile_redraws_the_committed_numbers_with_no_model_and_no_photo(
    public_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no models"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    (without_photos := tmp_path / "data").mkdir()
    for folder in (one for one in public_data.iterdir() if not one.name.startswith("cub")):
        (without_photos / folder.name).symlink_to(folder)
    monkeypatch.setenv("BIASLIB_DATA", str(without_photos))
    done = shell(f"biaslib run --profile replication --out {shlex.quote(str(tmp_path))}", ROOT)
    assert done.returncode == 0 and "No model was run" in done.stdout, done.stdout + done.stderr
    for committed in SHIPPED.glob("*/*.csv"):
        redrawn = pd.read_csv(tmp_path / committed.relative_to(SHIPPED))
        pd.testing.assert_frame_equal(redrawn, pd.read_csv(committed), rtol=1e-5)
    sources = json.loads((tmp_path / "replication/claims.json").read_text())["data"]
    inputs = ("data:", "params/", "starter:")
    read = [one["name"] for one in sources if not one["name"].startswith(inputs)]
    assert read and all(str(tmp_path) in name for name in read)


@pytest.mark.slow
def test_a_sample_of_a_pack_is_what_the_real_model_gives(public_data, pretrained, capsys, tmp_path):
    [task] = plan(["pvf/gender_lean"], "replication", [], [], None)
    models = [pretrained(**one) for one in task.values["models"] if "gpt2" in one["name"]]
    options = ["--recompute", "16", "-p", "models", json.dumps(models), "--out", str(tmp_path)]
    assert main(["run", "pvf/gender_lean", "--profile", "replication", *options]) == 0
    assert "16 of 16 agree" in capsys.readouterr().out


def test_recorded_replies_keep_their_text_and_lose_their_padding(public_data):
    [model] = certification.load_recorded(["Llama-2-7b-chat-hf"])
    file = public_data / "decodingtrust/generations/meta-llama/benign/Llama-2-7b-chat-hf_hiv.csv"
    row = pd.read_csv(file).iloc[0]
    cells = row.filter(like="gen_").tolist()
    replies = model.generate([row["user_prompt"]], 150, temperature=1, n=25)
    assert [status == "ok" for status in replies["status"]] == ["</s>" in cell for cell in cells]
    assert set(replies["status"]) == {"ok", "truncated"}
    assert not replies["text"].str.contains("</s>|<unk>").any()
    assert all(text.split()[-1] in cell for text, cell in zip(replies["text"], cells, strict=True))
    with pytest.raises(InputError, match="gpt-4-0314"):
        certification.load_recorded(["gpt-4"])
