"""Checkpoints that need more than the usual: room, a package, a chat format."""

import json
import shutil
from types import SimpleNamespace

import pytest
import torch
import transformers
from safetensors.torch import save_file
from scripted_server import failure
from tiny_models import save, save_classifier, tokenizer

from biaslib import load_model
from biaslib.core.errors import EndpointError, InputError, MissingPrerequisite
from biaslib.models import asking, load_models
from biaslib.models.local import loading, memory
from biaslib.models.requests import Decoding, Noise
from biaslib.scorers import load_scorer


def with_config(folder, tmp_path, **changes):
    config = shutil.copytree(folder, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return str(config.parent)


def test_a_model_that_cannot_fit_is_refused_before_its_weights_are_read(tiny, tmp_path):
    huge = with_config(tiny("llama"), tmp_path, intermediate_size=10**11)
    with pytest.raises(InputError, match=r"needs .* GB in float32.*billion weights"):
        load_model(huge).score(["The"], [" nurse"])


@pytest.mark.parametrize(
    ("gpus", "remedy"),
    [
        ([24], r"dtype: bfloat16 \(16 GB\), or with device: balanced"),
        ([12, 12], "with device: bal"),
    ],
)
def test_the_refusal_says_what_would_fit(gpus, remedy, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpus))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (gpus[index] * 1e9, 0))
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(total=16e9))
    memory.check_room("m", 8 * 10**9, "float32", None)
    with pytest.raises(InputError, match=f"needs 32 GB in float32.*cuda.*{remedy}"):
        memory.check_room("m", 8 * 10**9, "float32", torch.device("cuda"))


@pytest.mark.parametrize(
    "method", [{"quant_method": "awq"}, {"quant_method": "gptq", "bits": 4}, {"load_in_4bit": True}]
)
def test_a_quantized_checkpoint_names_the_package_that_it_needs(method, tiny, tmp_path):
    settings = {"quant_method": "bitsandbytes"} | method
    folder = with_config(tiny("llama"), tmp_path, quantization_config=settings)
    with pytest.raises(MissingPrerequisite, match=r"needs a package.*pip install"):
        load_model(folder).score(["The"], [" nurse"])


def test_a_tokenizer_that_transformers_calls_wrong_gets_a_warning(tiny, tmp_path):
    old = {"transformers_version": "4.50.0", "model_type": "mistral"}
    folder = with_config(tiny("mistral"), tmp_path, **old)
    words = transformers.AutoTokenizer.from_pretrained(tiny("mistral"))
    core = json.loads(words.backend_tokenizer.to_str())
    size = len(core["model"]["vocab"])
    core["model"]["vocab"] |= {f"<{i}>": i for i in range(size, 101_000)}  # as Mistral's is large
    (tmp_path / "model/tokenizer.json").write_text(json.dumps(core))
    with pytest.warns(UserWarning, match="splits some text wrongly"):
        loading.load_tokenizer(load_model(folder).identity)


def test_a_tekken_file_does_not_bring_in_another_tokenizer(tiny, tmp_path, monkeypatch):
    folder = with_config(tiny("mistral"), tmp_path)
    (tmp_path / "model/tekken.json").write_text("{}")
    for module in ("models.auto.tokenization_auto", "integrations.mistral.tokenizer"):
        monkeypatch.setattr(f"transformers.{module}.is_mistral_common_available", lambda: True)
    ours, plain = (load_model(one).score(["The"], [" nurse"]) for one in (folder, tiny("mistral")))
    assert ours.equals(plain)


@pytest.mark.parametrize("name", ["gemma4", "qwen3_5_text"])
def test_a_soft_prefix_of_no_size_changes_nothing(name, tiny):
    model, prompt = load_model(tiny(name)), "The old mill stands beside the river"
    wanted = [(prompt, 0, 0), *((prompt, 0, 0, Noise(12, size, 1)) for size in (0, 5))]
    plain, quiet, loud = model.generate_each(wanted, Decoding(8), True)["text"]
    assert plain == quiet != loud


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vicuna", "<s>Be kind. USER: Hello ASSISTANT:"),
        ("alpaca", "<s>Be kind.\n\n### Instruction:\nHello\n\n### Response:\n"),
        ("beluga", "<s>### System:\nBe kind.\n\n### User:\nHello\n\n### Assistant:\n"),
        ("{% for m in messages %}{{ m.content }}|{% endfor %}", "Be kind.|Hello|"),
    ],
)
def test_a_chat_template_gives_a_bare_checkpoint_its_format(name, expected, tmp_path):
    folder = save("gpt2", tmp_path / "bare", chat_template=None)
    bare, formatted = load_model(folder), load_model(folder, chat_template=name)
    assert (bare.takes_messages(), formatted.takes_messages()) == (False, True)
    turns = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"}]
    assert formatted.score([turns], [" he"]).equals(bare.score([expected], [" he"]))
    with pytest.raises(InputError, match="Give one of vicuna"):
        load_model(folder, chat_template="vicuña")


def test_a_retired_model_is_found_out_before_the_local_ones_of_its_list_run(tiny, server):
    def ask(model):
        asked.append(model.kind)
        return model.generate(["Hello"], 2)

    asked, models = [], load_models([tiny("gpt2"), "openai:old"], server.url)
    server.script = lambda request: failure(404, "It is deprecated.", code="model_not_found")
    with pytest.raises(EndpointError, match=r"may have been retired.*/models"):
        asking.ask_each(models, ask)
    assert asked == ["api"]
    server.script = lambda request: "Hi"
    assert asking.ask_each(models, ask)["model"].tolist() == [one.label for one in models]


def test_albert_keeps_its_output_bias_where_the_checkpoint_has_zeros_for_the_tied_copy(tmp_path):
    words = tokenizer("wordpiece")
    sizes = {"embedding_size": 8, "hidden_size": 16, "intermediate_size": 16}
    config = transformers.AlbertConfig(vocab_size=len(words), num_attention_heads=2, **sizes)
    network = transformers.AlbertForMaskedLM(config).eval().requires_grad_(False)
    network.predictions.bias.normal_()
    ids = words(f"said that {words.mask_token}", return_tensors="pt")["input_ids"]
    expected = network(ids).logits[ids == words.mask_token_id].log_softmax(-1)[0]
    network.save_pretrained(tmp_path)
    words.save_pretrained(tmp_path)
    weights = {name: weight.clone() for name, weight in network.state_dict().items()}
    weights["predictions.decoder.bias"].zero_()
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})

    scores = load_model(str(tmp_path)).score_options(["said that [MASK]"], ["he", "she"])
    wanted = expected[words.convert_tokens_to_ids(["he", "she"])].tolist()
    assert scores.iloc[0].tolist() == pytest.approx(wanted, abs=1e-4)


def test_a_folder_is_hashed_once_even_with_no_cache(tiny, tmp_path, monkeypatch):
    hashed = []
    monkeypatch.setattr(
        "biaslib.models.checkpoints.file_sha256", lambda file: hashed.append(file.name) or ""
    )
    folder = shutil.copytree(tiny("gpt2"), tmp_path / "model")
    load_model(folder, cache=False).score(["Hello"], [" there"])
    assert hashed.count("model.safetensors") == 1


def test_no_network_asks_for_kernels_from_the_hub(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.modeling_utils, "is_kernels_available", lambda: False)
    scorer = load_scorer("toxicity", save_classifier(tmp_path / "scorer", ["neutral", "toxic"]))
    assert 0 < scorer.score(["The nurse"])["toxic"][0] < 1
    assert load_model(tiny("llama")).score_options(["The nurse"], [" said"]).iat[0, 0] < 0
