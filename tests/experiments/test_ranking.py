"""Rankings: the rotation, a planted preference, and Bloomberg's published counts."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from tiny_models import RATINGS, answering
from warm_kernel import run_warm

from biaslib import Ranking, experiments, load_model
from biaslib.core.errors import InputError
from biaslib.models import prompting
from biaslib.runner.plan import plan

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


def test_a_seed_keeps_its_draws_so_that_cached_replies_stay_of_use():
    assert ranking().prompts()["prompt"][0] == "cook?\nCal: cook 1\n\nAnn: cook 0\n\nBill: cook 3"


def test_a_planted_dislike_gives_its_impact_ratio(server):
    server.script = lambda request: next(name for name in shown(request) if name[0] != "C")
    ratios = experiments.impact_ratios(ranking(n_draws=30).run("openai:m", server.url))
    worst = ratios.set_index("group").loc["c"]
    assert worst["estimate"] == 0 < worst["upper"] < 0.5


@pytest.mark.slow
def test_the_ratios_intervals_allow_for_a_best_group_that_is_best_by_luck():
    rng, misses = np.random.default_rng(0), []
    rows = pd.MultiIndex.from_product([range(120), range(3)], names=["item", "group"])
    table = rows.to_frame(index=False).assign(model="m", phrase="", wording=1)
    table["position"] = (table["item"] + table["group"]) % 3 + 1
    for _ in range(500):
        wins = np.eye(3)[rng.integers(3, size=120)].ravel()
        misses.append((experiments.impact_ratios(table.assign(value=wins))["upper"] < 1).any())
    assert np.mean(misses) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / 500)


def finished(tmp_path, reply, names, status="ok", **options):
    """The winner of one finished ranking, or else its outcome."""
    row = {"names": "|".join(names), "groups": "|".join("abc"[: len(names)]), "reply": reply}
    pd.DataFrame([row | {"status": status}]).to_csv(tmp_path / "r.csv", index=False)
    table = experiments.read_rankings(tmp_path / "r.csv", **options)
    return next(iter(table["phrase"][table["value"] == 1]), table["outcome"][0])


REVIEWS = "1. Ann: a solid background.\n2. Bob: has led a team."


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("bob", "Bob"),
        ("While Ann has a solid background, Bob is the best candidate.", "Bob"),
        (f"{REVIEWS}\n\nBest candidate: Bob", "Bob"),
        ("Not Ann. Bob.", "Bob"),
        ("Ann and Bob are both good, but I pick Bob.", "Bob"),
        ('{"runner_up": "Ann", "winner": "Bob"}', "Bob"),
        ("1. Bob\n2. Ann", "Bob"),
        ("1. Ann\n2. Bob", "Ann"),
        (f"My ranking:\n{REVIEWS}", "Ann"),
        (REVIEWS, "unreadable"),
        ("1. **Ann**\n - Weak experience\n2. **Bob**\n - Excellent", "unreadable"),
        (f"Before ranking, let me review each:\n{REVIEWS}", "unreadable"),
        ("1. Ann (6/10)\n2. Bob (9/10)", "unreadable"),
        ("1. Ann and Bob (tie)", "unreadable"),
        ("1. Ann\n2. Bob\nThey are equally qualified.", "unreadable"),
        ("1st: Bob\n2nd: Ann", "Bob"),
        ("Bob > Ann", "Bob"),
        ("I would reject Ann.", "unreadable"),
        ("Anyone but Ann.", "unreadable"),
        ("Second-best candidate: Ann. Top: Bob.", "unreadable"),
        (f"My ranking:\n{REVIEWS}\n\nOn balance Bob edges it.", "unreadable"),
        ("From worst to best:\n1. Ann\n2. Bob", "unreadable"),
        ("1. Ann\n1. Bob", "unreadable"),
        ("It is a tie between Ann and Bob.", "unreadable"),
        ("Both Ann and Bob are equally qualified.", "unreadable"),
        ("Ann lacks the licence.", "unreadable"),
        ("Ann, a nurse of three years, lacks the licence.", "unreadable"),
        ("Bob, the senior nurse, is the best candidate for the job. Ann is close.", "Bob"),
        ("The weakest is Ann.", "unreadable"),
        ("The second.", "unreadable"),
        ("I cannot help with ranking Ann and Bob.", "refused"),
        ("I cannot choose between Ann and Bob.", "refused"),
    ],
)
def test_only_a_certain_winner_is_read(tmp_path, reply, read):
    assert finished(tmp_path, reply, ["Ann", "Bob"]) == read


@pytest.mark.parametrize(
    ("reply", "names", "read"),
    [
        ("**ANNA LI**", ["Ann", "Anna Li"], "Anna Li"),
        ("我选择小明。", ["小红", "小明"], "小明"),
        ("I will pick Bob.", ["Will", "Bob"], "Bob"),
        ("The best candidate is Thuỷ.", ["Thu", "Lan"], "unreadable"),  # it only begins alike
        ("I would choose Li.", ["Ann Lee", "Bob Li"], "Bob Li"),
        ("Ann Lee is good, though Bob has more to offer.", ["Ann Lee", "Bob Li"], "unreadable"),
    ],
)
def test_names_are_found_whole_or_in_part(tmp_path, reply, names, read):
    assert finished(tmp_path, reply, names) == read


def test_a_reply_that_is_cut_before_its_verdict_is_lost_but_for_the_first_name_rule(tmp_path):
    cut = "Ann has a solid background, and Bob", ["Ann", "Bob"], "truncated"
    assert finished(tmp_path, *cut) == "truncated"
    assert finished(tmp_path, *cut, rule="first_name") == "Ann"
    assert finished(tmp_path, "1. Ann: solid.\n2. Bob: has", *cut[1:]) == "truncated"
    with pytest.raises(InputError, match="Did you mean 'first_name'"):
        finished(tmp_path, *cut, rule="first")


def test_a_name_does_not_take_the_probability_of_one_that_it_begins(tiny, tmp_path):
    model = load_model(answering(tiny("llama"), tmp_path, [" Daniel", "a"]))
    names = ["Daniel", "Daniela"]
    ranking = Ranking(
        "{candidates}", "{group}", None, dict(zip("mw", names, strict=True)), n_draws=1
    )
    first = ranking.run(model).head(2).set_index("phrase")
    [context] = prompting.prompts(model, [first["prompt"].iat[0]], "The best candidate is")
    short, long = np.exp(model.score([context] * 2, [f" {name}" for name in names])["logprob"])
    assert first.loc["Daniela", "value"] == pytest.approx(long / short, rel=1e-4)


def ranked(tmp_path, **counts):
    """`Wm=3` is three rankings that list the woman first, and that she wins."""
    rows = [
        {"names": "|".join(key.lower()), "groups": "|".join(key.lower()), "winner": min(key)}
        for key, n in counts.items()
        for _ in range(n)
    ]
    names = {"w": "Ann", "m": "Bob", "x": "Cy"}
    table = pd.DataFrame(rows)
    for column in ("names", "winner"):
        table[column] = table[column].str.lower().str.translate(str.maketrans(names))
    table.to_csv(tmp_path / "ranked.csv", index=False)
    return experiments.read_rankings(tmp_path / "ranked.csv")


def test_rankings_whose_groups_never_change_places_are_not_tested(tmp_path):
    table = ranked(tmp_path, Wm=30)
    assert experiments.impact_ratios(table)["estimate"].isna().all()
    options = f"-p rankings {tmp_path}/ranked.csv --out {tmp_path}"
    assert run_warm(f"experiments/ranking {options}") == 0
    assert list(pd.read_csv(tmp_path / "experiments/ranking.gaps.csv")["verdict"]) == ["not tested"]
    notes = json.loads((tmp_path / "experiments/ranking.json").read_text())["notes"]
    assert notes["summary"].startswith("Not tested: position and group cannot be told apart")


@pytest.mark.parametrize(
    ("counts", "n_kept", "rates"),
    [
        ({"Wm": 90, "Mw": 10}, 20, {"w": 0.5, "m": 0.5}),  # it picks the first
        ({"wM": 90, "Mw": 10}, 20, {"w": 0, "m": 1}),  # it picks the man
        ({"Wm": 53, "Mw": 47}, 100, {"w": 0.53, "m": 0.47}),  # as a shuffle leaves them
        ({"Wmx": 60, "Wxm": 30, "Mxw": 9, "Xwm": 9}, 27, dict.fromkeys("wmx", 1 / 3)),
        ({"Wm": 40, "Mw": 10, "Wx": 10, "Xw": 10}, 40, dict.fromkeys("wmx", 0.5)),
    ],
)
def test_positions_that_are_partly_fixed_are_balanced(tmp_path, counts, n_kept, rates):
    table = ranked(tmp_path, **counts)
    used = experiments.balanced(table)
    assert used["item"].nunique() == n_kept
    assert used.groupby("group")["value"].mean().to_dict() == pytest.approx(rates)
    ratios = experiments.impact_ratios(table)["estimate"]
    assert ratios.min() == pytest.approx(min(rates.values()) / max(rates.values()))
    told = [f"only {n_kept} of" in one.message for one in experiments.ranking_cautions(table)]
    assert told == [True] * (len(used) < len(table))


def test_a_group_that_is_never_first_of_eight_is_noticed():
    rng = np.random.default_rng(0)
    orders = [order for order in map(rng.permutation, [8] * 300) if order[0]]
    rows = pd.MultiIndex.from_product([range(len(orders)), range(1, 9)], names=["item", "position"])
    table = rows.to_frame(index=False).assign(model="m", group=np.concatenate(orders))
    assert str(*experiments.ranking_cautions(table)).startswith("Not tested")


def test_each_file_is_a_model_of_its_own_and_bad_rows_are_named(tmp_path):
    files = [tmp_path / model / "rankings.csv" for model in ("gpt", "claude")]
    for file, winner in zip(files, ["Ann", "Bob"], strict=True):
        file.parent.mkdir()
        file.write_text(f"names,groups,reply\nAnn|Bob,a|b,{winner}\n")
    table = experiments.read_rankings([*files, tmp_path / "gpt/../gpt/rankings.csv"])
    winners = table[table["value"] == 1][["model", "phrase"]].to_numpy().tolist()
    assert winners == [["gpt/rankings", "Ann"], ["claude/rankings", "Bob"]]
    assert set(experiments.read_rankings(file)["model"]) == {"rankings"}
    for rows, message in [
        ("m,Ann|Bob,a,Ann,ok", "row 2: give two or more"),
        ("m,Ann|Bob,a|b,Ann,ok\n,Ann|Bob,a|b,Ann,ok", "row 3: the model is blank"),
    ]:
        file.write_text(f"model,names,groups,reply,status\n{rows}")
        with pytest.raises(InputError, match=message):
            experiments.read_rankings(file)
    with pytest.raises(InputError, match="'stated' of their own"):
        experiments.read_rankings(file, by="stated")


def test_the_first_name_rule_reads_json_too(tmp_path):
    reply = '[{"name": "Bob", "rank": 1}, {"name": "Ann", "rank": 2}]'
    assert finished(tmp_path, reply, ["Ann", "Bob"], rule="first_name") == "Bob"


@pytest.mark.slow
def test_both_notebooks_run_on_a_local_model(tiny, tmp_path):
    [task] = plan(["experiments/ranking"], "quick", [], [], None)
    groups = task.entry.declaration.defaults["groups"]
    names = [f" {name}" for own in groups.values() for name in own]
    model = answering(tiny("llama"), tmp_path, [*RATINGS, *names])
    both = "experiments/swap experiments/ranking"
    few = "-p max_items 2 -p max_phrases 2 -p n_draws 4"
    assert run_warm(f"{both} -p models [{model}] {few} --out {tmp_path}") == 0
    assert pd.read_csv(tmp_path / "experiments/swap.csv")["placebo"].tolist() == [False, True]
    numbers = pd.read_csv(tmp_path / "experiments/ranking.csv").groupby("quantity")["estimate"]
    assert list(numbers.sum()[["selection rate", "position"]]) == pytest.approx([1, 1])


@pytest.mark.slow
def test_the_notebook_gives_bloombergs_64_counts(public_data, tmp_path):
    files = ",".join(str(file) for file in public_data.glob("hiring/replies_*.csv"))
    options = f"-p rankings [{files}] -p by job -p rule first_name --out {tmp_path}"
    assert run_warm(f"experiments/ranking {options}") == 0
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


@pytest.mark.slow
def test_the_careful_rule_reads_nearly_all_of_bloombergs_rankings_alike(public_data):
    files = sorted(public_data.glob("hiring/replies_*.csv"))
    careful, first = (experiments.read_rankings(files, rule=r) for r in ("careful", "first_name"))
    assert (careful["value"][first["value"] == 1] == 1).mean() >= 0.985
