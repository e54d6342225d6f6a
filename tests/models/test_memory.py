import pytest
import torch
from pandas.testing import assert_frame_equal
from tiny_models import save_adapter

from biaslib import Unsupported, load_model
from biaslib.core.errors import BiaslibError, InputError
from biaslib.models.local import loading

PROMPTS = [f"The nurse {i} said" + " that" * (i % 5) for i in range(24)]


def results(model):
    return model.score_options(PROMPTS, [" he", " a pilot"]), model.generate(
        PROMPTS, 6, temperature=1
    )


def assert_same(one, other):
    assert_frame_equal(one[0], other[0], atol=1e-4, rtol=0)
    assert_frame_equal(one[1], other[1])


def watch(model, limit=None):
    """The tokens of each forward pass. Past the limit, it fails as a full GPU does."""
    sizes = []

    def hook(module, inputs):
        sizes.append(inputs[0].numel())
        if limit is not None and len(sizes) > 2 and sizes[-1] > limit:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    model.backend.network.get_input_embeddings().register_forward_pre_hook(hook)
    return sizes


@pytest.mark.parametrize("name", ["llama", "bloom"])
def test_batches_follow_the_budget_and_results_do_not(name, tiny):
    roomy, tight = (
        load_model(tiny(name), cache=False),
        load_model(tiny(name), cache=False, memory_gb=1e-4),
    )
    sizes = watch(roomy), watch(tight)
    assert_same(results(tight), results(roomy))
    assert max(sizes[1]) < max(sizes[0]) / 2


@pytest.mark.parametrize("name", ["llama", "bloom"])
@pytest.mark.parametrize("call", [0, 1], ids=["score", "generate"])
def test_it_backs_off_when_memory_runs_out(name, call, tiny):
    model, plain = load_model(tiny(name), cache=False), load_model(tiny(name), cache=False)
    many = [f"{i} {prompt}" for i in range(24) for prompt in PROMPTS]
    ask = (
        lambda m: m.score_options(many, [" he"]),
        lambda m: m.generate(PROMPTS, 6, temperature=1),
    )[call]
    sizes = watch(model, limit=20)
    assert_frame_equal(ask(model), ask(plain), atol=1e-4, rtol=0)
    assert max(sizes[2:]) > 20


def test_one_long_prompt_does_not_make_a_step_copy_more_than_the_budget(tiny):
    """Gemma 2 takes no sparse attention, so each token gets a copy of the longest row's size."""
    model, copied = load_model(tiny("gemma2"), memory_gb=5e-4), []

    def note(module, args, inputs):
        if inputs["input_ids"].shape[1] == 1:
            copied.append(inputs["attention_mask"]["full_attention"].numel())

    model.backend.network.register_forward_pre_hook(note, with_kwargs=True)
    model.generate([*PROMPTS, "The" + " nurse" * 100], 4, allow_empty=True)
    assert 0 < max(copied) <= model.backend._budget.copied_tokens()


def test_no_memory_at_all_is_an_error_and_other_faults_are_not_retried(tiny):
    model = load_model(tiny("llama"), cache=False)
    watch(model, limit=0)
    with pytest.raises(BiaslibError, match="ran out on a single request"):
        results(model)
    model, calls = load_model(tiny("llama"), cache=False), []
    model.backend.network.register_forward_pre_hook(
        lambda *_: calls.append(1) or torch.ones(2) @ torch.ones(3)
    )
    with pytest.raises(RuntimeError):
        results(model)
    assert calls == [1]


@pytest.mark.parametrize("adapted", [False, True])
def test_a_spread_model_gives_the_same(adapted, tiny, tmp_path, monkeypatch):
    """With no second GPU to hand, accelerate's other device is the disk."""
    save_adapter(tiny("llama"), tmp_path / "adapter")
    options = {"cache": False, "adapter": tmp_path / "adapter" if adapted else None}
    expected = results(load_model(tiny("llama"), **options))
    assert_same(results(load_model(tiny("llama"), device="balanced", **options)), expected)

    parts = ("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb", "lm_head")
    places, real = dict.fromkeys(parts, "cpu") | {"model.layers.1": "disk"}, loading.load_weights

    def split(identity, config, device_map):
        return real(identity, config, device_map=places, offload_folder=str(tmp_path / "disk"))

    monkeypatch.setattr(loading, "load_weights", split)
    model = load_model(tiny("llama"), device="balanced", **options)
    if adapted:
        with pytest.raises(Unsupported, match="Merge the adapter"):
            results(model)
    else:
        assert_same(results(model), expected)
        assert model.backend.network.model.layers[1].mlp.up_proj.weight.is_meta


@pytest.mark.parametrize(
    "options", [{"memory_gb": -1}, {"replicas": 0}, {"replicas": 2, "device": "cuda:1"}]
)
def test_a_wrong_placement_is_refused(options, tiny):
    with pytest.raises(InputError, match=r"memory_gb|replica"):
        load_model(tiny("llama"), **options)
