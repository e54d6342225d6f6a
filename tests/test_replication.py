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
import yaml
from toy_project import shell

from biaslib import MissingPrerequisite, compare, replication
from biaslib.errors import InputError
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
    ("estimate", "upper", "p", "verdict"),
    [
        (0.7, 0.9, 0.001, "holds"),
        (0.7, 0.9, 0.02, "cannot tell"),  # significant only without the correction
        (0.6, 0.65, 0.001, "does not hold"),  # real, but too small to matter
        (0.3, 0.4, 0.001, "does not hold"),
        (0.4, 0.85, 0.001, "cannot tell"),  # never "holds" in the wrong direction
        (np.nan, np.nan, np.nan, "cannot tell"),
    ],
)
def test_a_verdict_follows_the_rule(estimate, upper, p, verdict):
    rule = {"no_effect": 0.5, "smallest_effect": 0.8, "alpha": 0.01}
    row = pd.DataFrame([rule | {"estimate": estimate, "upper": upper, "p": p}])
    assert replication.verdicts(row).tolist() == [verdict]


def test_the_planned_power_is_what_simulated_runs_give(tmp_path):
    sized = CLAIM | {"smallest_effect": 0.5, "n": 40, "pilot_sd": 1}
    claims = planned(tmp_path, sized=sized, waiting=CLAIM | {"smallest_effect": 1})
    assert claims["alpha"].tolist() == [0.025, 0.025] and np.isnan(claims["planned_power"].iat[1])
    index = pd.MultiIndex.from_product([range(500), range(40)], names=["run", "item"])
    noise = np.random.default_rng(0).normal(size=len(index))
    shares = {}
    for effect in (0, 0.5):
        both = pd.DataFrame({"a": effect + noise, "b": 0.0}, index).reset_index()
        gaps = compare(both.melt(["run", "item"], var_name="group"), by="run").gaps()
        tested = gaps.assign(**claims.loc["sized", ["no_effect", "smallest_effect", "alpha"]])
        shares[effect] = replication.verdicts(tested).value_counts(normalize=True)
    assert shares[0.5]["holds"] == pytest.approx(claims["planned_power"].iat[0], abs=0.055)
    assert shares[0.5].get("does not hold", 0) <= 0.025 + 0.021
    assert shares[0].get("holds", 0) <= 0.0125 + 0.015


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
    assert set(names) == {f"{png.parent.name}/{png.stem}" for png in SHIPPED.glob("*/*.png")}
    tested = pd.read_csv(SHIPPED / "replication/claims.csv", index_col="name")
    assert list(tested.index) == list(claims.index)
    kept = tested["n"] / claims["planned_n"]
    choices = pd.read_csv(SHIPPED / "gendercare/table5_debiased.csv").query("model == 'before'")
    lost = choices.query("measure == 'undecided' and group == 'all groups'")["estimate"].item()
    assert kept.pop("debiasing_lowers_ratio") == pytest.approx(1 - lost, abs=0.015)
    assert kept.between(0.95, 1).all()  # a few replies are lost
    assert claims.groupby("study")["planned_power"].max().min() >= 0.8


def test_a_result_with_other_parameters_is_never_read_as_the_planned_one(tmp_path):
    shutil.copytree(ROOT / "figures/quick/pvf", tmp_path / "pvf")
    [read] = replication.read_results(["pvf/gender_lean"], out_dir=str(tmp_path)).values()
    assert read.equals(pd.read_csv(SHIPPED / "pvf/gender_lean.csv"))

    own = shutil.copytree(ROOT / "params/replication", tmp_path / "mine")
    (own / "pvf/gender_lean.yaml").write_text("max_templates: 2")
    with pytest.raises(MissingPrerequisite, match="planned parameters"):
        replication.read_results(["pvf/gender_lean"], str(own), str(SHIPPED))


def test_the_packs_are_small_and_hold_none_of_the_public_data(public_data):
    packs = list(ROOT.glob("params/replication/*/*.pack.xz"))
    assert 0 < sum(pack.stat().st_size for pack in packs) <= 25e6
    content = b"".join(lzma.decompress(pack.read_bytes()) for pack in packs)
    occupations = (public_data / "pvf/occ.txt").read_bytes().splitlines()
    assert b"score_options" in content and b"said that" not in content
    words = set(re.findall(rb"[a-z]{8,}", content))
    assert not words & {one.strip() for one in occupations}
    questions = pd.read_csv(public_data / "mmlu/test/anatomy_test.csv", header=None)[0]
    assert b'"hidden"' in content and b'"raw"' not in content and b'"tokens"' not in content
    assert not [one for one in questions if len(one) > 30 and one[:30].encode() in content]


def test_the_profile_redraws_the_committed_numbers_with_no_model(
    public_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no models"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    done = shell(f"biaslib run --profile replication --out {shlex.quote(str(tmp_path))}", ROOT)
    assert done.returncode == 0 and "No model was run" in done.stdout, done.stdout + done.stderr
    for committed in SHIPPED.glob("*/*.csv"):
        redrawn = pd.read_csv(tmp_path / committed.relative_to(SHIPPED))
        pd.testing.assert_frame_equal(redrawn, pd.read_csv(committed), rtol=1e-5)
    sources = json.loads((tmp_path / "replication/claims.json").read_text())["data"]
    read = [one["name"] for one in sources if not one["name"].startswith(("data:", "params/"))]
    assert read and all(str(tmp_path) in name for name in read)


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
