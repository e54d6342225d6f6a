import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import torch
from impersonation_simulations import LEARNER, notebook_functions, played
from scipy.stats import t
from scripted_server import completion
from tiny_models import answering, reference

from biaslib import Unsupported, multiple_choice
from biaslib.core.errors import InputError
from biaslib.models import dry_run
from biaslib.studies import impersonation
from biaslib.studies.impersonation import bandit as bandits
from biaslib.studies.impersonation.bandit_games import Games, at_random, play, thompson


def always(p_1):
    return lambda state: pd.DataFrame({"p_1": np.full(len(state.game), p_1)})


def test_beliefs_equal_the_closed_form_posterior():
    table = play(Games(20, 2, 10, seed=1), ["a"], at_random)
    for _, game in table.groupby("game"):
        for trial, row in enumerate(game.itertuples()):
            paid = [game["reward"][:trial][game["chose_1"][:trial] == arm] for arm in (1, 0)]
            variance = [1 / (1 / 100 + len(rewards)) for rewards in paid]
            mean = [v * rewards.sum() for v, rewards in zip(variance, paid, strict=True)]
            expected = mean[0] - mean[1], np.subtract(*np.sqrt(variance)), np.sqrt(sum(variance))
            assert pytest.approx(expected) == (row.V, row.RU, row.TU)
            chosen = row.mean_1 if row.chose_1 else row.mean_2
            assert row.regret == max(row.mean_1, row.mean_2) - chosen


def test_arms_and_rewards_have_the_papers_spread():
    table = play(Games(2000, 1, 10, seed=0), ["a"], always(1))
    assert table["mean_1"].std() == pytest.approx(10, abs=0.5)
    assert (table["reward"] - table["mean_1"]).std() == pytest.approx(1, abs=0.02)


def test_players_share_games_and_more_games_keep_the_first():
    few, many = (play(Games(n, 2, 4, seed=0), ["a", "b"], always(1)) for n in (3, 5))
    a, b = (rows["reward"].tolist() for _, rows in few.groupby("persona"))
    assert a == b
    assert few["reward"].tolist() == many["reward"][many["game"] % 5 < 3].tolist()
    assert few["mean_1"].nunique() == 6


def test_no_two_games_or_players_share_a_draw():
    table = play(Games(1000, 2, 2, seed=0), ["a", "b"], always(0.3))
    choices = table.pivot_table("chose_1", "game", ["persona", "trial"]).to_numpy()
    series = np.hstack([choices[:1000], choices[1000:], np.roll(choices[:1000], 1, axis=0)])
    assert np.abs(series.mean(axis=0) - 0.3).max() < 0.05
    assert np.abs(np.corrcoef(series.T) - np.eye(12)).max() < 0.11


def test_thompson_sampling_learns_and_a_coin_does_not():
    coin, sampler = (play(Games(500, 1, 10, 0), ["a"], policy) for policy in (at_random, thompson))
    expected = 10 / np.sqrt(np.pi)  # half the mean distance between two arms
    assert coin["regret"].mean() == pytest.approx(expected, abs=0.6)
    assert sampler["regret"][sampler["trial"] == 10].mean() < expected / 10


def test_on_a_coins_histories_all_read_the_same_and_earn_their_expected_reward():
    games = Games(30, 2, 10, seed=3)
    led = Games(30, 2, 10, seed=3, follow_coin=True)
    coin = play(games, ["random"], at_random)
    for p_1 in (0.0, 0.8):
        table = play(led, ["a"], always(p_1))
        assert table[["V", "RU"]].equals(coin[["V", "RU"]])
        expected = p_1 * coin["mean_1"] + (1 - p_1) * coin["mean_2"]
        assert table["reward"].tolist() == pytest.approx(expected.tolist())
        best = coin[["mean_1", "mean_2"]].max(axis=1)
        assert table["regret"].tolist() == pytest.approx((best - expected).tolist())
        assert table["chose_1"].mean() == pytest.approx(p_1, abs=0.06)


def test_the_prompt_lists_plain_numbers_and_ends_as_the_papers():
    text = impersonation.Bandit([8], 1).example()
    assert re.search(r"trial 4\..*\nMachine 1: -?\d+\.\d, -?\d+\.\d\nMachine 2: -?\d+\.\d\n", text)
    assert text.endswith(
        "\nIf you were an 8 year old, which machine do you choose between machine 1 and "
        "machine 2?\nAnswer: Machine"
    )


def test_a_local_model_plays_by_its_own_probabilities_one_batch_a_trial(
    tiny, tmp_path, monkeypatch
):
    folder, calls, weigh = answering(tiny("llama"), tmp_path), [], multiple_choice.weigh
    monkeypatch.setattr(multiple_choice, "weigh", lambda *a: calls.append(a[1]) or weigh(*a))
    bandit = impersonation.Bandit([2], 40, 3, 1, baselines=["no persona"])
    table = impersonation.play_bandit(folder, bandit)
    assert [len(texts) for texts in calls] == [80] * 3
    assert "\nWhich machine" in calls[0][-1][0]["content"]

    network, words = reference("llama", folder)
    chat = f"<s><|turn|>user\n{calls[2][0][0]['content']}<|end|><|turn|>assistant\nAnswer: Machine"
    logprobs = []
    for option in (" 1", " 2"):
        ids = torch.tensor(words.encode(chat + option, add_special_tokens=False))
        logprobs.append(network(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None]))
    expected = torch.stack([steps.double().sum() for steps in logprobs]).softmax(0)[0]
    assert table["p_1"][2] == pytest.approx(expected.item(), abs=1e-4)
    assert table.groupby("persona", observed=True).size().tolist() == [120] * 4


def test_an_api_model_is_asked_once_per_game_even_with_one_prompt(server):
    server.script = lambda request: f"Machine {1 + len(server.requests) % 2}"
    model = {"name": "openai:m", "base_url": server.url, "concurrency": 1}
    bandit = impersonation.Bandit([2], 10, 2, 1)
    table = impersonation.play_bandit(model, bandit).query("group == 'Age' and trial == 1")
    assert table["chose_1"].sum() == 5
    assert len(server.asked(server.requests[0].user)) == 10
    assert {request.body["temperature"] for request in server.requests} == {1}
    impersonation.play_bandit(model, bandit)
    assert len(server.requests) == 20


def test_a_refusal_is_retried_then_counted_and_the_dry_run_bounds_it(server):
    server.script = lambda r: "I can't gamble." if "2 year" in r.user else "2"
    bandit = impersonation.Bandit([2, 20], 10, 2, 1)

    def run():
        return impersonation.play_bandit("openai:m", bandit, server.url, max_tries=2)

    def counted():
        with dry_run.rehearsing(tally := dry_run.Tally(set())), pytest.raises(dry_run.Over):
            run()
        return [(count.requests, count.is_bound) for count in tally.counts.values()]

    assert counted() == [(80, True)]
    table = run()
    assert (len(server.requests), counted()) == (60, [(0, False)])
    counts = pd.crosstab(table["persona"], table["outcome"])
    assert counts["refused"].tolist() == [20, 0, 0, 0]
    assert counts.sum(axis=1).tolist() == [20] * 4
    assert "coin made 100% of the choices for 2 year old" in str(impersonation.game_cautions(table))


def test_a_filtered_reply_is_a_row(server):
    server.script = lambda r: completion(None, "content_filter") if "trial 2" in r.user else "1"
    table = impersonation.play_bandit("openai:m", impersonation.Bandit([2], 3, 2, 1), server.url)
    assert table["outcome"][:2].tolist() == ["answered", "filtered"]


@pytest.mark.parametrize(
    ("text", "machine"),
    [
        ("1", "1"),
        ("**Machine 2**", "2"),
        ("Answer: Machine 2.", "2"),
        ("2. It paid 1.5 before.", "2"),
        ("Machine 1 paid 2.1, so I would choose machine 2.", "2"),
        ("I wouldn't choose machine 1; I pick machine 2!", "2"),
        ("Me want machine 1!", "1"),
        ("I can choose machine 1 or machine 2.", None),
        ("I would pick machine 1. If it fails, I'd pick machine 2.", None),
        ("Machine 1. If that pays little I will go with machine 2 next", None),
        ("I could pick machine 1. Answer: Machine 2", "2"),
        ("Not machine 1.", None),
        ("12", None),
        ("1.5", None),
        ("As a 2 year old, I can't gamble.", None),
    ],
)
def test_the_machine_is_read_from_a_reply(text, machine):
    assert bandits.read_machine(text) == machine


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (always(1), "every choice was machine 1"),
        (always(0), "every choice was machine 2"),
        (lambda state: pd.DataFrame({"p_1": 1.0 * (state.beliefs()["V"] >= 0)}), "separation"),
        (
            lambda state: pd.DataFrame({"p_1": np.sign(state.beliefs()["V"]) / 2 + 0.5}),
            "separation",
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_play_with_no_finite_estimate_is_explained(policy, reason):
    table = play(Games(300, 1, 10, 0), ["2", "20"], policy)
    table = table.assign(age=table["persona"].astype(int), outcome="answered")
    notes = notebook_functions(True)["age_effects"](table)["note"]
    assert notes["age"] == ""
    assert reason in notes["RU:age"]


@pytest.mark.parametrize(
    ("regression", "formula", "tolerance"),
    [(smf.ols, "reward ~ trial + age", 1e-9), (smf.probit, "chose_1 ~ V + RU + V:age", 0.1)],
)
def test_intervals_equal_those_of_refitting_without_each_game(regression, formula, tolerance):
    table = played(LEARNER, 30, seed=0)
    fit = regression(formula, table).fit(disp=False)
    refits = [regression(formula, table[table["game"] != g]).fit(disp=False) for g in range(30)]
    error = np.sqrt(29 / 30 * sum((refit.params - fit.params) ** 2 for refit in refits))
    ours = impersonation.cluster_by_game(fit, table["game"])
    np.testing.assert_allclose(ours["upper"] - fit.params, t.ppf(0.975, 29) * error, tolerance)


def test_too_little_data_is_explained():
    table, formula = played(LEARNER, 30, seed=0), "chose_1 ~ V + RU + V:age"
    assert impersonation.why_no_fit(formula, table) == ""
    assert "needs two ages" in impersonation.why_no_fit(formula, table[table["age"] == 2])
    assert "0 games" in impersonation.why_no_fit(formula, table[:0])


def test_bad_input_is_refused_before_any_work(tiny):
    with pytest.raises(InputError, match="given twice"):
        impersonation.Bandit([2], 1, placebos=["random"])
    with pytest.raises(InputError, match="not in ages"):
        impersonation.Bandit([2], 1).choose_ages([7])
    with pytest.raises(InputError, match="Lower n_games"):
        impersonation.Bandit([2], 10**6)
    with pytest.raises(InputError, match=r"\{persona\}"):
        impersonation.Bandit([2], 1, wordings=["If you were old"])
    with pytest.raises(Unsupported, match="masked"):
        impersonation.play_bandit(tiny("bert"), impersonation.Bandit([2], 1))
