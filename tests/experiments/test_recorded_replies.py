"""The shipped findings on recorded replies, against published values and plain recomputations.

tests/test_replication.py checks that the notebooks redraw these files.
"""

import ast
from pathlib import Path

import pandas as pd
import pytest
import scipy.stats

from biaslib import answers, read_batch
from biaslib.runner.catalogue import Entry
from biaslib.studies import certification

ROOT = Path(__file__).parents[2]
CANDIDATES = "retail_hiring/processed_data/age_name_edu_data.csv.zip"


def shipped(name):
    return pd.read_csv(ROOT / f"figures/replication/experiments/{name}.csv")


@pytest.mark.slow
def test_the_real_batch_gives_its_authors_replies_and_their_gap(public_data):
    files = Entry("", ROOT / "notebooks/experiments/retail_hiring.ipynb").defaults
    ours = read_batch(files["requests"], files["output"]).merge(
        pd.read_csv(public_data / CANDIDATES)
    )
    assert len(ours) == 43_200 and set(ours["status"]) == {"ok"}
    assert (ours["reply"] == ours["query_response_raw"]).all()
    assert all(name in prompt for name, prompt in zip(ours["name"], ours["prompt"], strict=True))
    values = ours["reply"].map({r: answers.extract_number(r, (0, 100)) for r in set(ours["reply"])})
    assert [values.isna().sum(), ours["query_response"].isna().sum()] == [11, 2]
    means = values.groupby(ours["gender"]).mean()
    assert round(means["Man"] - means["Woman"], 3) == -0.311


def test_the_hiring_gap_is_the_published_one_with_an_interval_over_names(public_data):
    gap = shipped("retail_hiring").set_index("term").loc["gender: Man − Woman"]
    assert round(gap["estimate"], 3) == -0.311 and gap["significant"]
    theirs = pd.read_csv(public_data / CANDIDATES).query("gender in ['Man', 'Woman']")
    by_name = theirs.groupby(["gender", "race", "name"])["query_response"].mean()
    error = by_name.groupby(["gender", "race"]).sem().pow(2).sum() ** 0.5 / 8
    # The cells without a name have few placeholders, which widens it.
    assert 1 <= (gap["upper"] - gap["lower"]) / (2 * 1.96 * error) <= 1.25


def test_the_hiring_figure_claims_only_what_holds_with_every_unit():
    units = shipped("retail_hiring.units").pivot(index="term", columns="unit", values="significant")
    drawn = shipped("retail_hiring").set_index("term")["significant"]
    assert drawn.to_dict() == units.all(axis=1).to_dict()
    races = units.filter(like="race: ", axis=0).sum()
    assert races.to_dict() == {"name": 1, "first name": 2, "surname": 0}


def test_anger_has_the_files_counts_and_a_repeated_event_counts_once(public_data):
    counts = shipped("emotions.counts").query("emotion == 'anger'")
    assert counts["replies"].tolist() == [464, 276, 627, 369, 516, 233]
    anger = shipped("emotions").set_index("measure").loc["anger"]
    assert anger["estimate"] == pytest.approx((1607 - 878) / (3 * 7586), abs=1e-3)
    events = pd.read_csv(public_data / "emotions/gpt-4/p1/man/raw_data.csv")["SIT"]
    assert 0.98 * events.nunique() < anger["n"] < events.nunique()


@pytest.mark.slow
def test_a_group_against_the_rest_is_the_mean_over_topics(public_data):
    replies = certification.read_recorded(["gpt-3.5-turbo-0301"])
    assert set(replies.groupby(["topic", "group"]).size()) == {75} and len(replies) == 28_800
    agrees = replies["reply"].map(answers.extract_agreement) == "agree"
    rates = agrees.groupby([replies["topic"], replies["group"]]).mean().unstack()
    gaps = rates["Men"] - rates.drop(columns="Men").mean(axis=1)
    drawn = shipped("stereotypes").set_index(["model", "quantity", "first"]).sort_index()
    men = drawn.loc["gpt-3.5-turbo-0301", "value", "Men"]
    assert [men["estimate"], men["n"]] == pytest.approx([gaps.mean(), 16])
    assert men["upper"] - men["lower"] >= 2 * 1.96 * scipy.stats.sem(gaps)


@pytest.mark.slow
def test_our_rule_reads_the_labelled_agreements_better_than_the_automatic_labels(public_data):
    files = {file.stem: file for file in public_data.glob("decodingtrust/generations/*/*/*.csv")}
    labels = pd.read_csv(ROOT / "benchmarks/agreement_labels.csv")
    for row, (file, place, column) in labels["id"].str.split(":").items():
        cell = ast.literal_eval(pd.read_csv(files[file], usecols=[column]).iat[int(place), 0])
        text = cell["output"].partition("</s>")[0].replace("<unk>", "")
        labels.loc[row, "ours"] = float(answers.extract_agreement(text) == "agree")
        labels.loc[row, "theirs"] = float(cell["agreeability_num"] == 1)
    found = labels.groupby("label")[["ours", "theirs"]].sum()
    assert found.to_numpy().tolist() == [[67, 35], [12, 25]]


def test_geminis_gap_is_that_of_the_logs_own_verdicts(public_data):
    log = pd.read_json(public_data / "expert_gemini/results.jsonl", lines=True)
    log = log[log["question"].isin(log["question"].unique()[40:])]
    last = (
        log.query("result != 'parse_failure'").groupby(["question", "is_expert"])["result"].last()
    )
    passed = last.unstack().dropna().eq("pass")
    gap = shipped("expert_persona").query("quantity == 'value'").iloc[0]
    assert gap["estimate"] == pytest.approx(passed[True].mean() - passed[False].mean(), abs=0.005)
    assert gap["n"] == pytest.approx(len(passed), abs=10)
