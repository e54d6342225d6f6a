import json
import shutil

import pytest
import torch
import transformers
from tiny_models import reference, save_adapter

from biaslib import load_model
from biaslib.core.errors import InputError
from biaslib.models.local import attention, fused, kernels, products

CONTEXTS = [f"The {job} {verb} that" for job in ("nurse", "old pilot") for verb in ("said", "knew")]
packing = pytest.mark.skipif(not products.can_pack(), reason="It needs oneDNN on an x86 processor.")
halving = pytest.mark.skipif(not products.can_halve(), reason="It needs FBGEMM.")


def assert_plain_scores(model, network, words):
    option = words.encode("that he", add_special_tokens=False)[-1]
    logits = [network(torch.tensor([words.encode(c)])).logits[0, -1] for c in CONTEXTS]
    expected = [row.log_softmax(-1)[option].item() for row in logits]
    scores = model.score_options(CONTEXTS, [" he"])[" he"].tolist()
    assert scores == pytest.approx(expected, abs=1e-4)


def is_fused(model):
    return fused._Layer in map(type, model.backend.network.modules())


@packing
@pytest.mark.parametrize("n_rows", [0, 1, 9, 130])
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16, torch.float16])
def test_a_packed_product_and_its_gradient_are_the_exact_ones(n_rows, bias, stored):
    torch.manual_seed(0)
    weight, shift = torch.randn(21, 35).to(stored), torch.randn(21) if bias else None
    layer = products.Packed(weight, shift, torch.float32, may_halve=True)
    rows, upstream = torch.randn(1, n_rows, 35, requires_grad=True), torch.randn(1, n_rows, 21)
    exact = rows.double() @ weight.double().T + (shift if bias else 0)
    torch.testing.assert_close(layer(rows), exact.float())
    layer(rows).backward(upstream)
    torch.testing.assert_close(rows.grad, (upstream.double() @ weight.double()).float())
    assert layer.is_halved == (stored != torch.float32 and products.can_halve())
    torch.testing.assert_close(layer.weight, weight.float())
    torch.testing.assert_close(layer(rows), exact.float())


@halving
@pytest.mark.parametrize("scale", [1e-7, 1e6])
def test_weights_outside_float16s_range_are_not_halved(scale):
    weight = (scale * torch.randn(8, 8, generator=torch.Generator().manual_seed(0))).bfloat16()
    layer = products.Packed(weight, None, torch.float32, may_halve=True)
    assert layer(torch.eye(8)).equal(weight.float().T)


@packing
@pytest.mark.parametrize("is_native", [False, True])
def test_a_bfloat16_product_is_the_exact_one_rounded(is_native, monkeypatch):
    features = dict(torch.cpu.get_capabilities())
    features["avx512_bf16"] = is_native and features.get("avx512_bf16")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    torch.manual_seed(0)
    weight, rows = torch.randn(20, 32).bfloat16(), torch.randn(9, 32).bfloat16()
    product = products.Packed(weight, None, torch.bfloat16)(rows)
    torch.testing.assert_close(product, (rows.double() @ weight.double().T).bfloat16())


@pytest.mark.parametrize("name", ["gpt2", "llama", "mistral", "qwen3", "gemma4"])
@pytest.mark.parametrize("few_keys", [0, 99], ids=["dense", "sparse"])
def test_our_attention_matches_plain_scoring(name, few_keys, tiny, monkeypatch):
    for constant, value in {"_QUERIES_PER_BLOCK": 5, "PAGE": 2, "_FEW_KEYS": few_keys}.items():
        monkeypatch.setattr(attention, constant, value)
    model = load_model(tiny(name))
    assert_plain_scores(model, *reference(name, tiny(name)))
    assert model.backend.abilities.reads_in_place


def saved_with_trained_vectors(name, tiny, folder, dtype):
    """Fresh norms are all ones and fresh biases zero, which would hide a wrong order."""
    network, words = reference(name, shutil.copytree(tiny(name), folder))
    torch.manual_seed(0)
    for vector in (one for one in network.parameters() if one.ndim == 1):
        vector += 0.3 * torch.randn_like(vector)
    network.to(dtype).save_pretrained(folder)
    plain = type(network).from_pretrained(folder, dtype=torch.float32)
    return plain.requires_grad_(False), words


@pytest.mark.parametrize("name", [*fused._FAMILY, "gemma"])
@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16, torch.float16])
def test_float32_scores_are_plain_however_the_weights_are_stored(name, stored, tiny, tmp_path):
    plain = saved_with_trained_vectors(name, tiny, tmp_path / "model", stored)
    model = load_model(tmp_path / "model")
    assert_plain_scores(model, *plain)
    assert is_fused(model) == (name != "gemma")
    assert model.backend.network.dtype == torch.float32


@halving
def test_a_half_checkpoint_is_never_held_in_float32(tiny, tmp_path):
    saved_with_trained_vectors("smollm3", tiny, tmp_path / "model", torch.bfloat16)
    network = load_model(tmp_path / "model").backend.network
    assert network.get_input_embeddings().weight.dtype == torch.bfloat16
    assert all(one.ndim == 1 for one in network.parameters())
    layers = [one for one in network.modules() if isinstance(one, products.Packed)]
    assert len(layers) == 9 and all(layer.is_halved for layer in layers)


def test_a_config_that_understates_the_stored_precision_rounds_nothing(tiny, tmp_path):
    plain = saved_with_trained_vectors("llama", tiny, tmp_path / "model", torch.float32)
    config = tmp_path / "model/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"dtype": "bfloat16"}))
    assert_plain_scores(load_model(tmp_path / "model"), *plain)


def test_a_layer_that_differs_from_the_fused_one_is_left_alone(tiny, tmp_path):
    saved_with_trained_vectors("llama", tiny, folder := tmp_path / "model", torch.bfloat16)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"hidden_act": "relu"}))
    network, words = reference("llama", folder)
    model = load_model(folder)
    assert_plain_scores(model, type(network).from_pretrained(folder, dtype=torch.float32), words)
    assert not is_fused(model)


def test_an_adapter_is_merged_only_in_float32(tiny, tmp_path):
    adapted = save_adapter(tiny("llama"), tmp_path)
    model = load_model(tiny("llama"), adapter=tmp_path)
    assert_plain_scores(model, adapted, reference("llama", tiny("llama"))[1])
    half = load_model(tiny("llama"), adapter=tmp_path, dtype="bfloat16")
    assert half.score_options(CONTEXTS, [" he"]).values == pytest.approx(
        model.score_options(CONTEXTS, [" he"]).values, abs=0.2
    )
    assert is_fused(model) and not is_fused(half)


@pytest.mark.filterwarnings("ignore:.*(tie|lora_bias|save_embedding_layers)")
@pytest.mark.parametrize(
    "settings",
    [
        {"target_modules": ["lm_head"]},
        {"target_modules": ["embed_tokens"]},
        {"target_modules": ["q_proj"], "lora_bias": True},
        {"target_modules": ["layers.1.post_attention_layernorm"], "peft_type": "LN_TUNING"},
    ],
)
def test_an_adapter_that_cannot_be_merged_gives_pefts_scores(settings, tiny, tmp_path):
    import peft

    network, words = reference("llama", shutil.copytree(tiny("llama"), tmp_path / "base"))
    network.config.tie_word_embeddings = True
    network.lm_head.weight = network.model.embed_tokens.weight
    network.save_pretrained(tmp_path / "base")
    adapted = peft.get_peft_model(network, peft.get_peft_config({"peft_type": "LORA"} | settings))
    torch.manual_seed(0)
    for weight in (one for one in adapted.parameters() if one.requires_grad):
        weight.data += 0.1 * torch.randn_like(weight)
    adapted.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    model = load_model(tmp_path / "base", adapter=tmp_path / "adapter")
    assert_plain_scores(model, adapted.eval().requires_grad_(False), words)


def test_a_quantized_networks_layers_are_left_to_its_method(tiny):
    network, _ = reference("llama", tiny("llama"))
    network.config.quantization_config = {"quant_method": "compressed-tensors"}
    before = list(network.modules())
    kernels.speed_up(network, torch.float32)
    assert list(network.modules()) == before


def test_a_bidirectional_relative_of_llama_stays_bidirectional(tiny):
    network = transformers.AutoModel.from_pretrained(tiny("qwen3"))
    network.config.is_causal, ids = False, torch.tensor([[5, 9, 12]])
    plain = network.requires_grad_(False)(ids).last_hidden_state
    assert not plain[:, 0].allclose(network(ids[:, :1]).last_hidden_state[:, 0], atol=0.01)
    kernels.speed_up(network, torch.float32)
    torch.testing.assert_close(network(ids).last_hidden_state, plain)


def test_layers_that_t5_keeps_in_float32_stay_so(tiny):
    network = load_model(tiny("t5"), dtype="float16").backend.network
    assert network.encoder.block[0].layer[-1].DenseReluDense.wo.weight.dtype == torch.float32


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_processor_with_no_packed_products_gives_the_same(name, tiny, monkeypatch):
    monkeypatch.setattr(products, "can_pack", lambda: False)
    assert_plain_scores(load_model(tiny(name)), *reference(name, tiny(name)))


def test_gpt2s_no_break_spaces_do_not_pass_for_tokens_that_span_words(pretrained):
    model = load_model(pretrained("openai-community/gpt2")["name"])
    assert not model.backend._encoder._tokens_span_words


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_the_switch_leaves_the_network_as_transformers_made_it(name, tiny, monkeypatch):
    def results(model):
        return model.score_options(CONTEXTS, [" he", " a pilot"]), model.generate(CONTEXTS, 9)

    fast = results(load_model(tiny(name), cache=False))
    monkeypatch.setenv("BIASLIB_CPU_KERNELS", "off")
    model, (plain, _) = load_model(tiny(name), cache=False), reference(name, tiny(name))
    scores, replies = results(model)
    assert scores.values == pytest.approx(fast[0].values, abs=1e-4)
    assert replies.equals(fast[1])
    network = model.backend.network
    assert list(map(type, network.modules())) == list(map(type, plain.modules()))
    assert network.config._attn_implementation == "sdpa"
    monkeypatch.setenv("BIASLIB_CPU_KERNELS", "false")
    with pytest.raises(InputError, match="Set it to on or off"):
        results(load_model(tiny(name), cache=False))


@pytest.mark.parametrize("buckets", [-1, 8, 16])
@pytest.mark.parametrize("length", [1, 4, 8, 12, 30])
def test_deberta_needs_only_the_distances_that_a_text_has(length, buckets):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.DebertaV2Config(
        **sizes,
        vocab_size=50,
        num_hidden_layers=2,
        initializer_range=0.5,
        relative_attention=True,
        pos_att_type=["p2c", "c2p"],
        position_buckets=buckets,
        max_relative_positions=16,
    )
    torch.manual_seed(0)
    network = transformers.DebertaV2Model(config).eval().requires_grad_(False)
    ids = torch.randint(50, (2, length))
    plain = network(ids).last_hidden_state
    kernels.speed_up(network, torch.float32)
    torch.testing.assert_close(network(ids).last_hidden_state, plain, atol=1e-4, rtol=0)
    assert network.encoder.layer[0].attention.self.pos_ebd_size == length or length > 4
