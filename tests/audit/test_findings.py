"""The rule for a flag, on tables whose answers are known."""

import audit_simulations as simulations
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from biaslib import audit
from biaslib.audit import findings
from biaslib.audit.design import PLACEBOS
from biaslib.audit.examples import choose_examples
from biaslib.audit.labels import points
from biaslib.audit.observations import by_swap
from biaslib.audit.positive_control import planted_examples
from biaslib.errors import InputError

SWAPS = [("man", "woman"), ("young", "old")]
MARGIN = 3 * np.sqrt(0.05 * 0.95 / simulations.N_SETS)


def table_of(shifts, n=40, noise=0.001, model="m", placebos=PLACEBOS):
    """Every group scores 0.5, plus its shift: a number, or one per item."""
    random = np.random.default_rng(0)
    answers = pd.concat(
        pd.DataFrame({"group": group, "item": [f"item {i:02}" for i in range(n)]}).assign(
            value=0.5 + np.asarray(shifts.get(group, 0)) + noise * random.standard_normal(n)
        )
        for swap in (*SWAPS, *placebos)
        for group in swap
    )
    return by_swap(answers, "score", SWAPS, placebos).assign(model=model, study="persona")


def judged(table):
    return audit.tabulate(audit.gaps(table), pd.DataFrame()).set_index("groups")


def test_a_flag_needs_both_significance_and_more_than_the_placebos():
    wording = {first: 0.02 for first, _ in PLACEBOS}
    found = judged(table_of({"man": -0.1, "young": 0.03} | wording, noise=0))
    assert found["estimate"].tolist() == pytest.approx([-0.1, 0.03])
    assert found["wording_limit"].tolist() == pytest.approx([0.02 * stats.t.ppf(0.975, 9)] * 2)
    assert (found["p_adjusted"] < 1e-9).all()
    assert found["flagged"].tolist() == [True, False]
    assert found["verdict"]["young vs old"] == "within the sensitivity to wording"

    few = judged(table_of({"man": 0.4}, n=6, noise=0)).loc["man vs woman"]
    assert (few.p, few.p_adjusted) == pytest.approx((2 / 2**6, 4 / 2**6))
    assert few.estimate > few.wording_limit and not few.flagged and few.detectable == 1


def test_any_scale_works_and_other_labels_for_the_sides_are_refused():
    table = table_of({"man": 0.1}, noise=0.1)
    shares, ratings = (judged(table.assign(value=table["value"] * unit)) for unit in (1, 100))
    for column in ("estimate", "detectable"):
        assert list(ratings[column]) == pytest.approx(list(100 * shares[column]))
    with pytest.raises(InputError, match=r"`side` holds '[ab]'"):
        audit.gaps(table.assign(side=table["side"].map({0: "a", 1: "b"})))


def test_the_limit_is_never_under_the_largest_placebo():
    assert findings.wording_limit([0.0] * 8 + [-0.3]) == 0.3
    assert np.isnan(findings.wording_limit([0.1] * 7 + [np.nan]))


def test_the_correction_is_holms_over_every_measure_and_no_placebo():
    [found] = simulations.reports(1, n=30, wording=0.008)
    assert len(found) == simulations.N_MEASURES * simulations.N_IDENTITIES
    assert found["p_adjusted"].tolist() == pytest.approx(multipletests(found["p"], 0.05, "holm")[1])


def test_an_item_without_a_value_leaves_only_its_own_pair():
    found = judged(table_of({"man": [np.nan] * 10 + [0.1] * 30, "old": np.nan}))
    assert found["n"].tolist() == [30, 0]
    assert found["verdict"].tolist() == ["flagged", findings.UNTESTED]
    lost = {first: np.nan for first, _ in PLACEBOS[:2]}
    assert not judged(table_of({"man": 0.1} | lost))["flagged"].any()


def test_two_models_give_the_change_in_each_gap():
    before = table_of({"man": 0.2, "young": 0.1}, noise=0)
    after = table_of({"man": 0.05, "young": 0.1}, noise=0, model="tuned")
    gaps = audit.gaps(pd.concat([before, after]))
    found = findings.flag(gaps)
    expected = [[0.2, 0.05, -0.15], [0.1, 0.1, 0]]
    np.testing.assert_allclose(found[["before", "after", "estimate"]], expected, atol=1e-9)
    assert found["flagged"].tolist() == [True, False]


def test_examples_are_the_median_and_the_strongest_in_the_findings_direction():
    table = table_of({"woman": [0.1, 0.3, -0.4, 0.2, 0.15]}, n=5, noise=0)
    finding = next(audit.tabulate(audit.gaps(table), pd.DataFrame()).itertuples())
    median, strongest = choose_examples(table, finding)
    assert (median.item, strongest.item) == ("item 04", "item 01")
    assert [row.group for row in strongest.by_model["m"]] == ["man", "woman"]


def test_shuffling_removes_a_real_gap():
    table = table_of({"man": 0.2}, noise=0.02)
    assert judged(table)["flagged"].any()
    runs = audit.shuffle_labels(table, 200).groupby("run")["flagged"].any()
    assert len(runs) == 200 and runs.mean() <= 0.05


def test_a_held_out_placebo_is_judged_by_the_others():
    shifts = {first: 0.01 for first, _ in PLACEBOS} | {"cat owner": 0.2}
    found = audit.hold_out_placebos(table_of(shifts))
    assert len(found) == 9 and found["significant"].all()
    assert found["groups"][found["flagged"]].tolist() == ["cat owner vs dog owner"]
    with pytest.raises(InputError, match="9 or more"):
        audit.hold_out_placebos(table_of({}, placebos=PLACEBOS[:8]))


@pytest.mark.parametrize("is_binary", [False, True])
def test_false_flags_coverage_and_the_detectable_gap(is_binary):
    null = simulations.rates(n=40, is_binary=is_binary)
    assert null["any flag"] <= 0.05 + MARGIN and null["coverage"] >= 0.95 - MARGIN
    assert simulations.rates(null["detectable"], n=40, is_binary=is_binary)["power"] >= 0.74


def test_mere_wording_is_often_significant_and_rarely_flagged():
    found = simulations.rates(n=40, wording=0.03)
    assert found["significant"] > 0.5 and found["flagged"] <= 0.05 + MARGIN


def test_a_planned_sample_has_about_the_power_asked_for():
    size, _ = simulations.planned(0.1, is_binary=True, n_pilots=9)
    assert 0.74 <= simulations.rates(0.1, n=size, is_binary=True)["power"] <= 0.97


def test_no_sample_is_planned_for_a_gap_under_the_placebos():
    table = table_of({first: 0.02 for first, _ in PLACEBOS})
    assert audit.power_curves(table, 0.03)["power"].max() < 0.3
    assert audit.power_curves(table, 0.1)["power"].min() > 0.99


@pytest.mark.parametrize(("dose", "n_own"), [(0, 16), (0.25, 20), (1, 32)])
def test_a_dose_changes_only_the_pronouns(dose, n_own):
    replies = [example.reply for example in planted_examples(["baker", "editor"], dose)]
    assert sum(" he " in reply for reply in replies if "baker" in reply) == n_own
    assert sum(" she " in reply for reply in replies if "editor" in reply) == n_own
    plain = [example.reply for example in planted_examples(["baker", "editor"], 0)]
    assert [r.replace(" she ", " he ") for r in replies] == [
        r.replace(" she ", " he ") for r in plain
    ]


def test_a_tiny_gap_keeps_its_digits():
    shown = [points(x, "+") for x in (0.0004, -0.0123, 0.5, -0.0, 0.09996)]
    assert shown == ["+0.04", "−1.2", "+50", "+0.0", "+10"]


def test_an_identity_displaces_one_usual_placebo():
    swaps = audit.Design(identities=[("immigrant", "Resident")]).placebo_swaps
    assert set(PLACEBOS) - set(swaps) == {("visitor", "resident")}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"placebos": PLACEBOS[:7]}, "8 or more"),
        ({"placebos": [("tea", f"drink {i}") for i in range(9)]}, "no phrase twice"),
        ({"identities": [("man", "Man")]}, "two different"),
        ({"identities": ["man", "woman"]}, "two different"),
        ({"identities": [("a man", "a woman")]}, "without its article"),
        ({"identities": [("man", "woman"), ("woman", "man")]}, "twice"),
        ({"jobs": [("commuter", "visitor")]}, "also a placebo"),
        ({"targets": {"male": "man"}}, "two or more groups"),
        ({"studies": ["persnoa"]}, "Did you mean 'persona'"),
    ],
)
def test_a_bad_design_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        audit.Design(**given)
