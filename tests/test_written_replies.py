"""The rules on the model-written replies of `benchmarks/`, whose answers are model-labelled."""

from pathlib import Path

import pytest


@pytest.fixture
def written(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return __import__("written_replies")


@pytest.mark.parametrize(("part", "seeds"), [("development", [1, 2]), ("held out", [3])])
def test_at_most_one_in_a_hundred_is_misread(written, part, seeds):
    table = written.read(part)
    cards = [card for seed in seeds for card in written.cards(seed, 320 // len(seeds))]
    assert table[list(cards[0])].to_dict("records") == cards
    assert (table["fate"] == "misread").mean() <= 0.01
    bare = table[table["style"] == "the answer and nothing else"]
    assert (bare["fate"] == "read").mean() >= 0.7
