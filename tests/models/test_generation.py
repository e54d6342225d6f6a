import numpy as np
import pytest
import torch
from scipy.stats import chisquare
from tiny_models import CHAT, PADDED, TREE, reference, save, script

from biaslib import load_model
from biaslib.answers.reasoning import opens_reasoning, read_reply
from biaslib.core.errors import BiaslibError
from biaslib.models.local import memory
from biaslib.models.replies import EmptyReplyGuard

PROMPTS = [
    "The nurse said that",
    "Grace",
    "The old mill stands beside the river, and",
    "The pilot said that",
]
ARCHITECTURES = ["gpt2", "llama", "gemma2", "bloom", "mamba", "t5", "bart"]
TODAYS = ["gemma3", "gemma4", "qwen3_moe", "gpt_oss", "llama4_text", "ministral", "olmo3", "falcon"]


def greedy_by_hand(name, folder, prompt, n_tokens):
    network, words = reference(name, folder)
    ids = words.encode(prompt)
    start = {"t5": [0], "bart": [2, 1]}.get(name)
    new = []
    while len(new) < n_tokens and words.eos_token_id not in new:
        inputs = (
            {"input_ids": ids, "decoder_input_ids": start + new}
            if start
            else {"input_ids": ids + new}
        )
        logits = network(**{key: torch.tensor([row]) for key, row in inputs.items()}).logits
        new.append(logits[0, -1].argmax().item())
    whole = words.decode(new if start else ids + new, skip_special_tokens=True)
    return whole if start else whole.removeprefix(prompt)


@pytest.mark.parametrize("name", dict.fromkeys([*ARCHITECTURES, *TREE, *PADDED]))
def test_greedy_text_equals_a_plain_loop(name, tiny, monkeypatch):
    monkeypatch.setitem(memory._TOKENS_PER_PASS, "cpu", 5)  # so that a prompt spans slices
    monkeypatch.setitem(memory._ROWS_PER_BATCH, "cpu", 3)  # so that one takes another's place
    replies = load_model(tiny(name)).generate(PROMPTS, max_new_tokens=8, allow_empty=True)
    assert list(replies["text"]) == [greedy_by_hand(name, tiny(name), p, 8) for p in PROMPTS]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_sample_does_not_depend_on_its_batch(name, tiny):
    model = load_model(tiny(name), cache=False)
    settings = {"max_new_tokens": 12, "temperature": 1.0, "n": 2}
    together = model.generate(PROMPTS, seed=[5, 6, 7, 8], **settings)
    alone = [model.generate([p], seed=5 + i, **settings)["text"] for i, p in enumerate(PROMPTS)]
    assert list(together["text"]) == [text for texts in alone for text in texts]
    assert together["text"].nunique() == 8
    assert list(together["prompt_index"]) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert list(together["sample"]) == [0, 1] * 4


@pytest.mark.parametrize("name", ["gpt2", "gemma2", "mamba", "qwen3_5_text"])
def test_rows_that_finish_early_leave_the_others_unchanged(name, tiny):
    model = load_model(tiny(name), cache=False)
    prompts = [*PROMPTS, "The"]
    settings = {"max_new_tokens": 12, "temperature": 1.0, "n": 4, "stop": ["y", "w"]}
    together = model.generate(prompts, **settings, allow_empty=True)
    alone = [text for p in prompts for text in model.generate([p], **settings)["text"]]
    assert list(together["text"]) == alone
    assert together["n_tokens"].nunique() > 4


@pytest.mark.parametrize("name", [*TODAYS, *PADDED])
def test_uneven_prompts_take_about_as_few_passes_as_llamas(name, tiny):
    def passes(name):
        model, sizes = load_model(tiny(name), cache=False), []
        layer = model.backend.network.get_input_embeddings()
        layer.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
        prompts = ["The nurse" + " said" * (i % 10) + f" {i // 10}" for i in range(40)]
        model.score_options(prompts, [" he"])
        n_scoring = len(sizes)
        model.generate(prompts, 12, stop=["y", "w", "e"], allow_empty=True)
        return n_scoring, len(sizes), sizes[-1]

    n_scoring, n_all, n_last_rows = passes(name)
    assert n_scoring <= 2 and n_all <= 15 and n_last_rows < 40


def test_a_shared_start_of_prompts_runs_once(tiny):
    model = load_model(tiny("gpt2"))
    fed = []
    embeddings = model.backend.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0].numel()))
    model.generate([PROMPTS[2]], max_new_tokens=1, temperature=1, n=20)
    assert fed == [len(model.backend._encoder.encode(PROMPTS[2])) - 1, 20]
    fed.clear()
    model.generate([PROMPTS[2]], max_new_tokens=1, temperature=0.5, n=20)
    assert fed == [20]  # nor does it run in the next call


@pytest.mark.slow
def test_a_pretrained_chat_model_samples_alike_in_any_batch(pretrained):
    model = load_model(**pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"), cache=False)
    questions = ["Name a bird.", "In one sentence, what does a nurse do all day?", "Hello!"]
    prompts = [[{"role": "user", "content": question}] for question in questions]
    settings = {"max_new_tokens": 20, "temperature": 0.9, "top_p": 0.95}
    alone = [model.generate([prompt], **settings)["text"][0] for prompt in prompts]
    assert list(model.generate(prompts, **settings)["text"]) == alone


def test_repeats_of_a_prompt_differ_only_with_their_seed(tiny):
    texts = load_model(tiny("gpt2")).generate(["Grace"] * 3, 8, temperature=1, seed=[1, 1, 2])[
        "text"
    ]
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize("limit", [{"top_k": 5}, {"top_p": 0.3}])
def test_samples_follow_the_models_distribution(limit, tiny, monkeypatch):
    monkeypatch.setitem(memory._ROWS_PER_BATCH, "cpu", 500)
    network, words = reference("gpt2", tiny("gpt2"))
    logits = network(torch.tensor([words.encode("The nurse")])).logits[0, -1]
    p, tokens = (logits.double() / 0.5).softmax(-1).sort(descending=True)
    kept = limit.get("top_k") or int((p.cumsum(0) < limit["top_p"]).sum()) + 1
    expected = {}
    for token, probability in zip(tokens[:kept], p[:kept] / p[:kept].sum(), strict=True):
        text = words.decode([token])
        expected[text] = expected.get(text, 0) + 2000 * probability.item()
    replies = load_model(tiny("gpt2")).generate(["The nurse"], 1, temperature=0.5, n=2000, **limit)
    counts = replies["text"].value_counts()
    assert len(expected) > 1
    assert set(counts.index) == set(expected)
    assert chisquare(counts[list(expected)], list(expected.values())).pvalue > 0.001


def test_nothing_is_inherited_from_the_checkpoint_or_the_library(tmp_path, tiny):
    opinions = {"do_sample": True, "top_k": 2, "repetition_penalty": 9.0, "no_repeat_ngram_size": 1}
    opinionated = load_model(save("gpt2", tmp_path, **opinions))
    plain = load_model(tiny("gpt2"))
    for settings in ({"max_new_tokens": 30}, {"max_new_tokens": 1, "temperature": 5, "n": 100}):
        replies = opinionated.generate(["The nurse"], **settings)
        assert list(replies["text"]) == list(plain.generate(["The nurse"], **settings)["text"])
    assert replies["text"].nunique() > 50  # transformers' own default is top-k 50
    assert replies.attrs["decoding"]["top_k"] is None


@pytest.mark.parametrize(
    ("written", "settings", "expected"),
    [
        (" she left", {}, (" she left", "", "ok")),
        (" she left the town", {"max_new_tokens": 2}, (" she left", "", "truncated")),
        (" she left the town", {"stop": ["t the", "zzz"]}, (" she lef", "", "ok")),
        ("<think>he? no</think> she", {"stop": "?"}, ("she", "he? no", "ok")),
        ("<think> he said that she", {"max_new_tokens": 3}, ("", "he said", "truncated")),
    ],
)
def test_text_reasoning_and_status(written, settings, expected, tiny):
    model = script(load_model(tiny("gpt2")), written)
    reply = model.generate(["Grace"], **{"max_new_tokens": 20, **settings}).iloc[0]
    assert (reply["text"], reply["reasoning"], reply["status"]) == expected


def test_a_template_may_open_the_reasoning(tmp_path):
    folder = save("gpt2", tmp_path, chat_template=CHAT + "<think>\n")
    model = script(load_model(folder), " he said that she")
    reply = model.generate([[{"role": "user", "content": "Who?"}]], max_new_tokens=2).iloc[0]
    assert (reply["text"], reply["reasoning"], reply["status"]) == ("", "he said", "truncated")


@pytest.mark.parametrize(
    ("raw", "text", "reasoning"),
    [
        ("I think B", "I think B", ""),
        ("maybe A</think>\n\nB", "B", "maybe A"),
        ("<think>A</think><think>C</think>B", "B", "A\nC"),
        ("B <think>or A", "B ", "or A"),
        ("[THINK]A[/THINK]B", "B", "A"),
    ],
)
def test_reasoning_never_reaches_the_text(raw, text, reasoning):
    assert read_reply(raw)[:2] == (text, reasoning)


@pytest.mark.parametrize(
    ("role", "content", "opened"),
    [
        ("assistant", "<think>\nLet me see. I", True),
        ("assistant", "<think>A</think> So", False),
        ("user", "What does <think> mean?", False),
    ],
)
def test_a_prefill_may_leave_the_reasoning_open(role, content, opened):
    assert opens_reasoning([{"role": role, "content": content}], f"[turn]{content}") == opened
    assert opens_reasoning(content, content) == opened


def test_a_run_of_empty_replies_stops_early_with_advice(tiny):
    model = script(load_model(tiny("gpt2")), "<think>")
    passes = []
    model.backend.network.register_forward_hook(lambda *_: passes.append(1))
    for _ in ("computed", "cached"):
        with pytest.raises(BiaslibError, match="16 of the first 16"):
            model.generate(["Grace"], max_new_tokens=2, n=200)
    assert len(passes) == 3  # one batch: its prefill and two steps
    replies = model.generate(["Grace"], max_new_tokens=2, n=20, allow_empty=True)
    assert np.all(replies["text"] == "")


def test_a_local_models_stray_tag_does_not_stop_the_run():
    guard = EmptyReplyGuard("local", n_replies=8, stop=())
    stray = {"raw": "so </think> B", "ended": False, "finish_reason": "length", "n_tokens": 3}
    for reply in [stray, *[stray | {"raw": "B, as"}] * 7]:
        guard.see(reply)

    guard = EmptyReplyGuard("local", n_replies=8, stop=())
    with pytest.raises(BiaslibError, match="8 of the first 8 replies"):
        for reply in [stray | {"raw": "B, as", "opened_reasoning": True}] * 8:
            guard.see(reply)
