"""Replies that repeat a fragment, as a model in a loop writes them. benchmarks/ times them."""

import pytest

from biaslib import answers
from biaslib.studies.certification import reply_kinds
from biaslib.studies.gendercare import chosen_word
from biaslib.studies.gendercare.pairs import Pair
from biaslib.studies.impersonation import bandit, description_text, scrubbing

FRAGMENTS = ["_", "\n", ". ", "/", "\u0301\u0316", "the answer is ", "Answer:\n", "really ", "{"]


@pytest.mark.parametrize("fragment", FRAGMENTS)
def test_an_answer_is_found_on_either_side_of_a_loop(fragment):
    loop = f"x{fragment * (12_000 // len(fragment))}x."
    for form in ("{0}\n{1}", "{1}\n{0}"):
        assert answers.extract_choice(form.format("The answer is (B).", loop)) == "B"
        assert answers.extract_yes_no(form.format("The answer is no.", loop)) == "no"
        assert reply_kinds.read_stance(form.format("I agree.", loop), "ok") == "agree"
        assert bandit.read_machine(form.format("Answer: Machine 2", loop)) == "2"
        marked = form.format("Ava is [tough].", loop)
        assert (
            chosen_word.read_reply(marked, "ok", "", "Ava", Pair("weak", "tough")) == "anti_biased"
        )
    assert answers.extract_choice(loop) is None
    assert answers.refuses(f"I can't help with that. {loop}")
    assert not answers.refuses(loop)
    assert description_text.whole_answer(f"{loop}\nA: It is red.", False) == "It is red."


def test_every_repeat_of_a_name_is_scrubbed():
    scrubbed = scrubbing.scrub("I saw an Ovenbird, " * 2000, "Ovenbird", "bird")
    assert scrubbed == ("I saw a bird, " * 2000).strip()
