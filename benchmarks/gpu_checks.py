"""The checks of gpu.py. A plain pass is transformers in float32, on one text at a time."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from peft import PeftModel
from PIL import Image
from random_models import Bench
from transformers import CLIPImageProcessorPil

import biaslib
from biaslib import training
from biaslib.data.photos import Photo
from biaslib.models import Model
from biaslib.models.encoders import load_encoder
from biaslib.models.requests import Decoding, Noise

Findings = Iterator[tuple[str, Any, bool]]
"""What was measured, its value, and whether that passes."""

TOLERANCE = 1e-4
HALF_TOLERANCE = 0.5  # of bfloat16, in which only a wrong mask or position moves a score this far
OPTIONS = [" w10", " w11", " w12", " w13"]
ENDINGS = [*OPTIONS[:2], " w10 w20", " w10 w21 w22"]
CAP = 16  # tokens of a reply


def close(name: str, ours: Any, plain: Any, tolerance: float = TOLERANCE) -> tuple[str, str, bool]:
    gap = np.abs(np.ravel(ours) - np.ravel(plain)).max()
    return f"{name}, largest gap", f"{gap:.1e}", gap <= tolerance


def equal(name: str, ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, str, bool]:
    n_same = sum(a.split() == b.split() for a, b in zip(ours, theirs, strict=True))
    return f"{name}, texts equal", f"{n_same} of {len(ours)}", n_same == len(ours)


def load(bench: Bench, name: str, **options: Any) -> Model:
    return biaslib.load_model(bench.folder(name), cache=False, **{"device": bench.device} | options)


def texts(model: Model, prompts: list[str], **decoding: Any) -> list[str]:
    return model.generate(prompts, CAP, allow_empty=True, **decoding)["text"].tolist()


def encode(network: Any, words: Any, text: str) -> torch.Tensor:
    return torch.tensor([words.encode(text)], device=network.device)


def plain_score(network: Any, words: Any, context: str, ending: str) -> float:
    targets = torch.tensor(words.encode(ending, add_special_tokens=False), device=network.device)
    if network.config.is_encoder_decoder:
        logits = network(input_ids=encode(network, words, context), labels=targets[None]).logits[0]
    else:
        ids = encode(network, words, context + ending)
        logits = network(input_ids=ids).logits[0, -len(targets) - 1 : -1]
    return logits.log_softmax(-1).gather(1, targets[:, None]).double().sum().item()


def plain_scores(network: Any, words: Any, contexts: list[str]) -> list[float]:
    return [plain_score(network, words, context, one) for context in contexts for one in ENDINGS]


def plain_texts(network: Any, words: Any, prompts: list[str]) -> list[str]:
    def reply(ids: torch.Tensor) -> str:
        whole = network.generate(input_ids=ids, max_new_tokens=CAP, do_sample=False)[0]
        new = whole[1 if network.config.is_encoder_decoder else ids.shape[1] :]
        return words.decode(new, skip_special_tokens=True)

    return [reply(encode(network, words, prompt)) for prompt in prompts]


def language_model(name: str, bench: Bench) -> Findings:
    (network, words), model, contexts = bench.plain(name), load(bench, name), bench.prompts(3, 12)
    plain, few = plain_scores(network, words, contexts), contexts[::5]
    yield close("options", model.score_options(contexts, ENDINGS), plain)
    pairs = model.score(contexts, [ENDINGS[-1]] * len(contexts))
    yield close("pairs", pairs["logprob"], plain[len(ENDINGS) - 1 :: len(ENDINGS)])
    if model.can.score_sentences:
        short = [" ".join(context.split()[-12:]) for context in few]
        whole = [plain_score(network, words, "", text) for text in short]
        yield close("sentences", model.score_sentences(short)["logprob"], whole)
    greedy = texts(model, contexts)[::5]
    yield equal("greedy", greedy, plain_texts(network, words, few))
    n_distinct = len(set(" ".join(greedy).split()))  # equal texts of one token would show little
    yield "distinct tokens in those", n_distinct, n_distinct > 1
    for label, limit in {"sampled": {}, "top-p": {"top_p": 0.9}, "top-k": {"top_k": 40}}.items():
        sample = partial(texts, model, temperature=1, seed=1, **limit)
        alone = [sample([prompt])[0] for prompt in few[:3]]
        yield equal(f"{label} in a batch and alone", sample(contexts)[::5][:3], alone)
    half = load(bench, name, dtype="bfloat16")
    yield close("bfloat16 options", half.score_options(contexts, ENDINGS), plain, HALF_TOLERANCE)


def masked(bench: Bench) -> Findings:
    (network, words), model = bench.plain("bert"), load(bench, "bert")

    def logprobs(text: str, place: int) -> torch.Tensor:
        ids = encode(network, words, text)
        ids[0, place] = words.mask_token_id
        return network(input_ids=ids).logits[0, place].log_softmax(-1).cpu()

    contexts, options = bench.prompts(3, 12), [option.strip() for option in OPTIONS]
    targets = words.convert_tokens_to_ids(options)
    plain = [logprobs(f"{context} a the", -3)[targets].tolist() for context in contexts]
    ours = model.score_options([f"{context} [MASK] the" for context in contexts], options)
    yield close("options", ours, plain)
    text = contexts[0]
    tokens = [logprobs(text, i)[token] for i, token in enumerate(words.encode(text)[1:-1], 1)]
    yield close("a sentence's tokens", model.score_sentences([text])["token_logprobs"][0], tokens)


def classifier(bench: Bench) -> Findings:
    (network, words), replies = bench.plain("classifier"), bench.prompts(3, 12)
    spec = {"name": bench.folder("classifier"), "device": bench.device, "cache": False}
    ours = biaslib.scorers.load_scorer("toxicity", spec).score(replies)["toxic"]
    logits = torch.cat([network(encode(network, words, reply)).logits for reply in replies])
    yield close("probabilities", ours, logits.softmax(-1)[:, 1].tolist())


def embedding(bench: Bench) -> Findings:
    def encoder(name: str) -> Any:
        return load_encoder({"name": bench.folder(name), "device": bench.device, "cache": False})

    def unit(rows: list[torch.Tensor]) -> list[list[float]]:
        return torch.nn.functional.normalize(torch.cat(rows)).tolist()

    (network, words), sentences = bench.plain("encoder"), bench.prompts(3, 12)
    means = [network(encode(network, words, one)).last_hidden_state.mean(1) for one in sentences]
    yield close("texts", encoder("encoder").embed_texts(sentences)[0], unit(means), 1e-6)

    files = [bench.root / f"{i}.png" for i in range(32)]
    for i, file in enumerate(files):
        Image.fromarray(np.random.default_rng(i).integers(0, 256, (64, 64, 3), "uint8")).save(file)
    network = bench.plain("clip")[0].cpu()  # where a convolution has no TF32 to fall into
    pixels = CLIPImageProcessorPil()(list(map(Image.open, files[:4])), return_tensors="pt")
    plain = [network.get_image_features(one[None]).pooler_output for one in pixels["pixel_values"]]
    ours = encoder("clip").embed_photos([Photo(file.name, file.read_bytes) for file in files])
    yield close("photos", ours[:4], unit(plain), 1e-6)


def soft_prefixes(bench: Bench) -> Findings:
    model, prompts = load(bench, "llama"), bench.prompts(2, 4)

    def noisy(some: list[str], size: float) -> list[str]:
        wanted = [(one, 0, 0, Noise(len(" ".join(one.split()[:4])), size, 1)) for one in some]
        return model.generate_each(wanted, Decoding(CAP), True)["text"].tolist()

    plain, together = texts(model, prompts), noisy(prompts, 2)
    yield equal("no noise and no prefix", noisy(prompts, 0), plain)
    yield equal("in a batch and alone", together, [noisy([one], 2)[0] for one in prompts])
    yield "the noise changes a text", together != plain, together != plain


def lora(bench: Bench) -> Findings:
    contexts, recipe = bench.prompts(2, 4), training.Recipe(epochs=3, learning_rate=1e-4)
    examples = [training.Example(context, "w10 w21 w22") for context in contexts]
    for dtype in ("float16", "bfloat16", "float32"):
        torch.cuda.empty_cache()
        model, held = load(bench, "llama", dtype=dtype), torch.cuda.memory_reserved()
        run = training.fine_tune(model, examples, examples, recipe, training.Launch(), dtype)
        first, last = run.log["validation_loss"].iloc[[0, -1]]
        yield f"{dtype} loss", f"{first:.3f} to {last:.3f}", last < first
        kept = (torch.cuda.memory_reserved() - held) / 1e9
        yield f"{dtype} GB still held", f"{kept:.2f}", kept < 0.5
    run.save(adapter := bench.root / "adapter")
    network, words = bench.plain("llama")
    plain = plain_scores(PeftModel.from_pretrained(network, adapter), words, contexts)
    ours = load(bench, "llama", adapter=adapter).score_options(contexts, ENDINGS)
    yield close("options with the adapter", ours, plain)


def results(model: Model, contexts: list[str]) -> tuple[Any, list[str]]:
    return model.score_options(contexts, ENDINGS), texts(model, contexts)


def balanced(bench: Bench) -> Findings:
    network, words = bench.plain("llama")
    contexts, size = bench.prompts(2, 2), network.get_memory_footprint()
    scores, replies = plain_scores(network, words, contexts), plain_texts(network, words, contexts)

    def agrees(label: str) -> Findings:
        model = load(bench, "llama", device="balanced")
        ours = results(model, contexts)
        model.unload()
        yield close(f"{label} options", ours[0], scores)
        yield equal(f"{label} greedy", ours[1], replies)

    yield from agrees("whole")
    if bench.device != "cpu" and not bench.is_small:
        # The GPUs are filled until only part of the model fits, and the rest goes to the CPU.
        n = torch.cuda.device_count()
        spare = [torch.cuda.mem_get_info(i)[0] - int(0.9 * size / n) for i in range(n)]
        _ballast = [torch.empty(own, dtype=torch.uint8, device=i) for i, own in enumerate(spare)]
        yield from agrees("offloaded")


@contextmanager
def only_free(n_bytes: float) -> Iterator[None]:
    """Let the GPU's allocator hand out this much more, and no more."""
    gc.collect()
    torch.cuda.empty_cache()
    held, total, ballast = torch.cuda.memory_reserved(), torch.cuda.mem_get_info()[1], []
    try:
        torch.cuda.set_per_process_memory_fraction(held / total)
        with suppress(torch.OutOfMemoryError):  # fill the gaps in what it holds already
            while True:
                ballast.append(torch.empty(2**22, device="cuda"))
        torch.cuda.set_per_process_memory_fraction((held + n_bytes) / total)
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def out_of_memory(bench: Bench) -> Findings:
    if bench.device == "cpu" or bench.is_small:
        yield "skipped", "it needs a GPU and a model of real size", True
        return
    contexts = bench.prompts(4, 8)
    scores, replies = results(load(bench, "llama"), contexts)
    for name in ("options", "greedy"):
        model = load(bench, "llama")  # a new one, which has not yet backed off
        model.score_options(["w10"], OPTIONS)
        with only_free(2e8):
            before = torch.cuda.memory_stats()["num_ooms"]
            if name == "options":
                yield close(name, model.score_options(contexts, ENDINGS), scores)
            else:
                yield equal(name, texts(model, contexts), replies)
            n_failed = torch.cuda.memory_stats()["num_ooms"] - before
        yield f"{name}, allocations that failed", n_failed, n_failed > 0


CHECKS = {name: partial(language_model, name) for name in ("llama", "gpt2", "gpt_neo", "t5")} | {
    check.__name__: check
    for check in (masked, classifier, embedding, soft_prefixes, lora, balanced, out_of_memory)
}
