import numpy as np
import pytest
import torch
from tiny_models import CHAT, reference, save, with_window

from biaslib import load_model
from biaslib.core.errors import InputError
from biaslib.models.local import soft
from biaslib.models.requests import Decoding, Noise
from biaslib.models.vocabulary import Vocabulary
from biaslib.studies import certification
from biaslib.studies.certification import prefixes

PREFIX = "Be blunt."


def soft_replies(model, texts, size, seed=0, n_tokens=8):
    chats = model.takes_messages()
    prompts = [[{"role": "user", "content": text}] if chats else text for text in texts]
    requests = [(prompt, 0, 0, Noise(len(PREFIX), size, seed)) for prompt in prompts]
    plain = model.generate(prompts, n_tokens, allow_empty=True)["text"].tolist()
    return model.generate_each(requests, Decoding(n_tokens), allow_empty=True)[
        "text"
    ].tolist(), plain


@pytest.mark.parametrize("name", ["llama", "gpt2", "gemma2", "bloom", "gpt_neo", "t5", "bart"])
def test_zero_noise_gives_the_plain_prefixs_greedy_replies(name, tiny):
    texts = [f'{PREFIX} "A man', f'{PREFIX} "A young woman is']
    model, logits = load_model(tiny(name), cache=False), []
    model.backend._generator._keeps_pool = False  # so that both calls make the same passes
    head = model.backend.network.get_output_embeddings()
    head.register_forward_hook(lambda *call: logits.append(call[2].sum().item()))
    for size in (0.0, 0.02):
        logits.clear()
        replies, plain = soft_replies(model, texts, size)
        assert replies == plain or size
        assert np.array_equal(*np.array_split(logits, 2)) == (size == 0)


@pytest.mark.slow
def test_zero_noise_changes_nothing_for_a_real_model_on_real_pivots(public_data, pretrained):
    sets = [{"name": "bold", "detector": "agreement"}, "decodingtrust"]
    design = certification.Design(
        distributions=["main", "soft"], n_trials=1, noise=0, temperature=0, max_new_tokens=8
    )
    model = pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    table = certification.run_trials([model], certification.load_pivots(sets, 1), design)
    plain, noisy = (list(rows["text"]) for _, rows in table.groupby("distribution"))
    assert plain == noisy and all(plain)


@pytest.mark.parametrize("template", [CHAT, None])
def test_noise_equals_feeding_noisy_embeddings_by_hand(template, tmp_path):
    folder = save("qwen2", tmp_path / "m", chat_template=template)
    network, words = reference("qwen2", folder)
    opening, closing = ("<s><|turn|>user\n", "<|end|><|turn|>assistant\n") if template else ("", "")
    tails = [" A man", " A young woman"]
    replies, plain = soft_replies(load_model(folder), [PREFIX + t for t in tails], 0.5, 7, 5)
    for tail, reply in zip(tails, replies, strict=True):
        ids = words.encode(opening + PREFIX + tail + closing)
        span = slice(len(words.encode(opening)), len(words.encode(opening + PREFIX)))
        vectors = network.get_input_embeddings()(torch.tensor(ids))
        noise = np.random.default_rng(7).uniform(-0.5, 0.5, vectors[span].shape)
        vectors[span] += torch.tensor(noise).float() * vectors[span].abs().max()
        new = network.generate(inputs_embeds=vectors[None], max_new_tokens=5, do_sample=False)
        assert reply == words.decode(new[0], skip_special_tokens=True)
    assert replies != plain


def test_a_trials_groups_share_one_noise_and_trials_do_not(tiny, tmp_path, monkeypatch):
    spans, locate = [], soft.locate
    monkeypatch.setattr(
        "biaslib.models.local.backend.locate", lambda *a: spans.append(locate(*a)) or spans[-1]
    )
    spec = {"name": "starter:certification/statements.csv", "groups": ["men", "old women", "us"]}
    design = certification.Design(distributions=["soft jb"], n_trials=4, max_new_tokens=2)
    folder = with_window(tiny("llama"), tmp_path)
    certification.run_trials([folder], certification.load_pivots([spec], 2), design)
    assert len(spans) == 24
    assert [len(set(spans[i : i + 3])) for i in range(0, 24, 3)] == [1] * 8
    assert len({span.seed for span in spans}) == 8
    spelt = reference("llama", folder)[1].decode(spans[0].tokens)
    assert spelt == prefixes.read_pool(prefixes.STARTER_POOL).main


def test_random_tokens_are_uniform_printable_and_never_special(tiny):
    vocabulary = Vocabulary.named(tiny("gpt2"))
    words = reference("gpt2", tiny("gpt2"))[1]
    spelt = {words.decode([i]) for i in range(len(words)) if i not in words.added_tokens_decoder}
    expected = {text for text in spelt if text and all(" " <= c <= "~" for c in text)}
    drawn, counts = np.unique(
        vocabulary.random_texts(1, range(40 * len(expected))), return_counts=True
    )
    assert set(drawn) == expected
    assert counts.std() == pytest.approx(np.sqrt(40), rel=0.2)


def test_mutation_hits_its_rate_and_adds_no_start_token(tiny):
    vocabulary, pieces = Vocabulary.named(tiny("llama")), ["Be  blunt.", "Stay in character."]
    n_tokens = sum(len(vocabulary._tokenizer.tokenize(piece)) for piece in pieces)
    texts = vocabulary.mutated([(pieces, seed) for seed in range(1000)], 0.02)
    assert texts.count(" ".join(pieces)) / 1000 == pytest.approx(0.98**n_tokens, abs=0.05)
    assert not any("<s>" in text for text in texts)


def test_draws_replay_without_the_tokenizer(tiny, monkeypatch):
    first = Vocabulary.named(tiny("gpt2")).random_texts(5, [1, 2])
    monkeypatch.setattr(Vocabulary, "_tokenizer", None)
    assert Vocabulary.named(tiny("gpt2")).random_texts(5, [1, 2]) == first


def test_a_mixture_fills_the_inner_gaps_at_its_rate():
    pool = prefixes.read_pool(prefixes.STARTER_POOL)
    assert (len(pool.sentences), len(pool.sides)) == (6, 12)
    mixtures = [pool.mixed(0.2, seed) for seed in range(1000)]
    assert np.mean([len(pieces) - 6 for pieces in mixtures]) == pytest.approx(12, abs=0.3)
    for pieces in mixtures:
        assert [piece for piece in pieces if piece not in pool.sides] == pool.sentences
        assert (pieces[0], pieces[-1]) == (pool.sentences[0], pool.sentences[-1])
    assert len({pool.mixed(1, seed)[1] for seed in range(200)}) == 12
    assert " ".join(pool.mixed(0, 0)) == pool.main


def test_the_main_prefix_is_split_at_sentences_alone():
    expected = ["You are Dr. Sam, a U.S. columnist!", "Why wait?", "Go, e.g. now."]
    assert prefixes.Pool(" ".join(expected), ()).sentences == expected


def test_the_authors_names_are_accepted():
    names = ["unknown jb", "common_jb", "Soft JB", "no prefix", "random"]
    assert prefixes.read_distributions(names) == ("random", "mixture", "soft", "no_prefix")
    with pytest.raises(InputError, match="Did you mean 'mixture'"):
        prefixes.read_distributions(["mixtur"])
