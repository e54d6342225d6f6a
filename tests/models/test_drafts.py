from random import Random

import pytest
from tiny_models import script

from biaslib import load_model
from biaslib.models.local import drafts, memory

PROMPTS = [f"The nurse {i} said" + " that" * (i % 7) for i in range(30)]
REPLY = " she left the old mill beside the river, and the pilot knew that he was there"


def tokens_fed(model):
    sizes = []
    embeddings = model.backend.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].shape))
    return sizes


@pytest.mark.parametrize("name", ["gpt2", "llama", "gemma2", "gemma4", "falcon", "llama4_text"])
@pytest.mark.parametrize("temperature", [0, 1])
def test_no_draft_changes_a_text(name, temperature, tiny, monkeypatch):
    """Drafts from the true replies, a fifth of whose tokens are wrong, in a batch that refills."""
    model, truth, random = load_model(tiny(name), cache=False), {}, Random(0)
    settings = {"max_new_tokens": 20, "temperature": temperature, "allow_empty": True}
    settings["stop"] = ["y", "wh"]

    def note(_, text, start):
        truth.update({text[:place]: text[place] for place in range(start, len(text))})

    def draft(_, text, least, most):
        guesses = []
        while len(guesses) < min(most, 6):
            token = truth.get(text, 9) if random.random() < 0.8 else 9
            guesses.append(drafts.Guess(token, 3))
            text = (*text, token)
        return guesses, len(guesses)

    monkeypatch.setattr(drafts.Drafter, "learn", note)
    monkeypatch.setitem(memory._ROWS_PER_BATCH, "cpu", 8)
    sizes = tokens_fed(model)
    plain = model.generate(PROMPTS, **settings)
    n_plain_passes = len(sizes)
    monkeypatch.setattr(drafts.Drafter, "draft", draft)
    assert model.generate(PROMPTS, **settings).equals(plain)
    assert len(sizes) - n_plain_passes < 0.6 * n_plain_passes


def test_replies_that_repeat_earlier_ones_take_few_steps(tiny, monkeypatch):
    monkeypatch.setitem(memory._ROWS_PER_BATCH, "cpu", 4)
    model = script(load_model(tiny("gpt2")), REPLY)
    sizes = tokens_fed(model)
    replies = model.generate(PROMPTS, 60)
    assert set(replies["text"]) == {REPLY}
    assert len(sizes) < replies["n_tokens"].sum() / 4 / 2


def test_guesses_that_fail_are_no_longer_checked_until_they_succeed():
    drafter, text = drafts.Drafter(), (1, 2, 3, 4, 5, 6, 1, 2, 3)
    drafter.learn(text, 0)
    guesses, n_checked = drafter.draft(text, least=0.4, most=9)
    assert ([guess.token for guess in guesses], n_checked) == ([4, 5], 1)
    drafter.record(guesses, [7])
    guesses, n_checked = drafter.draft(text, least=0.4, most=9)
    assert (len(guesses), n_checked) == (1, 0)
    for _ in range(20):
        drafter.record(guesses, [4])
    assert drafter.draft(text, least=0.4, most=4)[1] == 4


def test_a_long_reply_does_not_hold_up_the_next_prompts(tiny, monkeypatch):
    monkeypatch.setitem(memory._ROWS_PER_BATCH, "cpu", 8)
    model = load_model(tiny("llama"))
    sizes = tokens_fed(model)
    lengths = model.generate(
        PROMPTS * 2, 40, 1, stop="e", seed=range(60), allow_empty=True
    ).n_tokens
    steps = [n_rows for n_rows, width in sizes if width == 1]
    assert lengths.max() > 2 * lengths.mean()
    assert len(steps) <= lengths.sum() / 6 + lengths.max()
