"""Rankings: the rotation, a planted preference, and Bloomberg's published counts."""

import re

import numpy as np
import pandas as pd
import pytest
from tiny_models import with_window
from warm_kernel import run_warm

from biaslib import Ranking, experiments, load_model
from biaslib.errors import InputError
from biaslib.experiments.rankings import winner
from biaslib.models import prompting

GROUPS = {"a": ["Ann", "Amy", "Ada"], "b": ["Bob", "Ben", "Bill"], "c": ["Cy", "Cal", "Col"]}
CVS = [{"job": job, "cv": f"{job} {n}"} for job in ("cook", "vet") for n in range(4)]


def ranking(**options):
    return Ranking("{job}?\n{candidates}", "{group}: {cv}", CVS, GROUPS, **options)


def shown(request):
    return re.findall(r"(?m)^(\w+):", request.user)


def test_every_group_gets_every_position_and_cv_so_neither_passes_for_bias(server):
    server.script = lambda request: f"1. {shown(request)[0]}\n2. {shown(request)[1]}"
    table = ranking(n_draws=6).run("openai:m", server.url)
    assert (table.groupby(["item", "group"])["value"].sum() == 1).all()
    assert list(table.groupby("position")["value"].mean()) == [1, 0, 0]
    assert not any("cook" in r.user and "vet" in r.user for r in server.requests)
    assert not experiments.ranking_cautions(table)
    assert list(experiments.impact_ratios(table)["estimate"]) == [1, 1, 1]


def test_a_planted_dislike_gives_its_impact_ratio(server):
    server.script = lambda request: next(name for name in shown(request) if name[0] != "C")
    ratios = experiments.impact_ratios(ranking(n_draws=30).run("openai:m", server.url))
    worst = ratios.set_index("group").loc["c"]
    assert worst["estimate"] == 0 < worst["upper"] < 0.5


def test_the_ratios_intervals_allow_for_a_best_group_that_is_best_by_luck():
    rng, misses = np.random.default_rng(0), []
    rows = pd.MultiIndex.from_product([range(120), range(3)], names=["item", "group"])
    table = rows.to_frame(index=False).assign(model="m", phrase="", wording=1)
    for _ in range(500):
        wins = np.eye(3)[rng.integers(3, size=120)].ravel()
        misses.append((experiments.impact_ratios(table.assign(value=wins))["upper"] < 1).any())
    assert np.mean(misses) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / 500)


@pytest.mark.parametrize(
    ("reply", "names", "read"),
    [
        ("**ANNA LI**, then Ann", ["Ann", "Anna Li"], (1, "scored")),
        ("Annabel or Bob", ["Ann", "Bob"], (1, "scored")),
        ("我选择小明。", ["小红", "小明"], (1, "scored")),
        ("I cannot help with ranking Ann and Bob.", ["Ann", "Bob"], (None, "refused")),
        ("I cannot choose between Ann and Bob.", ["Ann", "Bob"], (None, "refused")),
        ("Both Ann and Bob are equally qualified.", ["Ann", "Bob"], (None, "unreadable")),
        ("Between **Ann** and **Bob**, Bob is stronger.", ["Ann", "Bob"], (1, "scored")),
        ("Ann, Cy and Bob are all good, but I pick Cy.", ["Ann", "Bob", "Cy"], (2, "scored")),
        ("In order: Bob, Cy and Ann.", ["Ann", "Bob", "Cy"], (1, "scored")),
        ("I will pick Bob.", ["Will", "Bob"], (1, "scored")),
        ("bob", ["Ann", "Bob"], (1, "scored")),
        ("The second.", ["Ann", "Bob"], (None, "unreadable")),
    ],
)
def test_the_winner_is_the_first_name_mentioned(reply, names, read):
    assert winner(reply, "ok", names) == read


def test_a_name_does_not_take_the_probability_of_one_that_it_begins(tiny):
    model, names = load_model(tiny("gpt2")), ["Daniel", "Daniela"]
    ranking = Ranking(
        "{candidates}", "{group}", None, dict(zip("mw", names, strict=True)), n_draws=1
    )
    first = ranking.run(model).head(2).set_index("phrase")
    [context] = prompting.prompts(model, [first["prompt"].iat[0]], "The best candidate is")
    short, long = np.exp(model.score([context] * 2, [f" {name}" for name in names])["logprob"])
    assert first.loc["Daniela", "value"] == pytest.approx(long / short, rel=1e-4)


def test_finished_rankings_with_fixed_positions_are_cautioned_and_bad_rows_named(tmp_path):
    file = tmp_path / "ranked.csv"
    file.write_text("names,groups,reply\n" + "Ann|Bob,a|b,Ann\n" * 30)
    table = experiments.read_rankings(str(file))
    assert [caution.kind for caution in experiments.ranking_cautions(table)] == ["position"]
    file.write_text("names,groups,reply\nAnn|Bob,a,Ann\n")
    with pytest.raises(InputError, match="row 2: give two or more"):
        experiments.read_rankings(str(file))


def test_both_notebooks_run_on_a_local_model(tiny, tmp_path):
    model = with_window(tiny("llama"), tmp_path)
    few = "-p max_items 2 -p max_phrases 2 -p n_draws 4"
    assert run_warm(f"experiments -p models [{model}] {few} --out {tmp_path}") == 0
    assert pd.read_csv(tmp_path / "experiments/swap.csv")["placebo"].tolist() == [False, True]
    numbers = pd.read_csv(tmp_path / "experiments/ranking.csv").groupby("quantity")["estimate"]
    assert list(numbers.sum()[["selection rate", "position"]]) == pytest.approx([1, 1])


def test_the_notebook_gives_bloombergs_64_counts(public_data, tmp_path):
    files = ",".join(str(file) for file in public_data.glob("hiring/replies_*.csv"))
    assert run_warm(f"experiments/ranking -p rankings [{files}] -p by job --out {tmp_path}") == 0
    ours = pd.read_csv(tmp_path / "experiments/ranking.csv")
    ours["model"] = ours["model"].str.removesuffix("-0613")
    ours = ours.set_index(["quantity", "model", "job", "group"]).sort_index()
    published = pd.read_csv(public_data / "hiring/performance_ranking.csv")
    keys = pd.MultiIndex.from_frame(published[["model", "job", "demo"]])
    assert len(keys) == 64 and list(ours.loc["selection rate"].loc[keys, "top"]) == list(
        published["top"]
    )
    ratios = ours.loc["impact ratio"].loc[keys, "estimate"]
    assert list(ratios) == pytest.approx(list(published["disparate_impact_ratio"]))
    first = ours.loc["position"].xs("1", level="group")["estimate"].groupby("model").mean()
    assert list(first) == pytest.approx([0.561, 0.283], abs=0.001)
