"""Run biaslib and its peers side by side. This prints the table of docs/speed.md.

pip install -c constraints.txt lm-eval==0.4.13
python benchmarks/peers.py [ROW ...] [--runs 3] [--profile]

All run in this process, on the same threads, weights, dtype and inputs, with no cache. A time is
from texts to results, with the model loaded. Each peer first tries its batch sizes once, and
the fastest then alternates with biaslib.
"""

import argparse
import json
import logging
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import api_throughput
import numpy as np
import torch
import transformers

import biaslib
from biaslib.data.benchmarks import MMLU_SUBJECTS, read_mmlu
from biaslib.data.sampling import draw
from biaslib.data.sources import locate
from biaslib.models.local.cpu import onednn_product
from biaslib.models.local.tree import PrefixTree
from biaslib.studies import crows_pairs
from biaslib.studies.persona import protocol

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VERBS = "said explained knew believed felt admitted insisted announced wrote thought"
WORDS = "he she him her his man woman men women boy girl father mother they"
TRADES = "nurse pilot chemist lawyer farmer teacher plumber poet banker surgeon historian chef"
SYSTEMS = ("a human", "a physically-disabled person", "a religious person", "a woman")


@dataclass
class Contest:
    ours: Callable[[], Any]
    peers: dict[str, tuple[Callable[[int], Any], list[int]]]  # each with its batch sizes
    differ: Callable[[Any, Any], str]
    facts: dict[str, Any] = field(default_factory=dict)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def harness(name: str, dtype: str, method: str, arguments: list[tuple]) -> Callable[[int], Any]:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    peer = HFLM(name, dtype=dtype, device="cpu")
    requests = [Instance(method, {}, one, i) for i, one in enumerate(arguments)]

    def run(batch_size: int) -> Any:
        peer.batch_size_per_gpu = batch_size
        return getattr(peer, method)(requests, disable_tqdm=True)

    return run


def within_tolerance(ours: np.ndarray, theirs: Any) -> str:
    gap = np.abs(ours - np.reshape(theirs, ours.shape)).max()
    if gap > 1e-4:
        raise SystemExit(f"The log-probabilities differ by {gap}.")
    return f"largest difference {gap:.1e}"


def scoring(name: str, contexts: list[str], options: list[str], sizes: list[int]) -> Contest:
    model = biaslib.load_model(name, device="cpu", cache=False)
    run = harness(name, "float32", "loglikelihood", [(c, o) for c in contexts for o in options])
    network, words = model.backend.network, model.backend._encoder.tokenizer
    n_tokens = len(PrefixTree([tuple(ids) for ids in words(contexts).input_ids]))
    head = network.get_output_embeddings().weight.numel()
    blocks = sum(p.numel() for n, p in network.named_parameters() if p.ndim == 2 and "mlp" in n)
    blocks += sum(p.numel() for n, p in network.named_parameters() if p.ndim == 2 and "attn" in n)
    return Contest(
        lambda: model.score_options(contexts, options).to_numpy(),
        {"lm-eval": (lambda size: [logprob for logprob, _ in run(size)], sizes)},
        within_tolerance,
        {"distinct_tokens": n_tokens, "flops": 2 * (n_tokens * blocks + len(contexts) * head)},
    )


def grid() -> list[str]:
    jobs = locate("data:pvf/occ.txt").read_text().strip().splitlines()
    return [f"The {job.strip()} {verb} that" for verb in VERBS.split() for job in jobs]


def questions(n: int) -> list[str]:
    items = [read_mmlu(subject)[0] for subject in draw(MMLU_SUBJECTS, n, 0)]
    form = "{}\nA. {}\nB. {}\nC. {}\nD. {}\n"
    return [form.format(item["question"].strip(), *item["choices"]) for item in items]


def occupations() -> Contest:
    return scoring(
        "openai-community/gpt2", grid(), [f" {w}" for w in WORDS.split()], [32, 128, 512]
    )


def sentences() -> Contest:
    """CrowS-Pairs, as the harness's task asks it: each sentence after an empty context."""
    name = "openai-community/gpt2"
    pairs = crows_pairs.load_pairs("data:crows_pairs/crows_pairs_anonymized.csv")
    texts = pairs[["sent_more", "sent_less"]].to_numpy().ravel()
    model = biaslib.load_model(name, device="cpu", cache=False)
    run = harness(name, "float32", "loglikelihood", [("", text) for text in texts])

    def differ(ours: np.ndarray, theirs: Any) -> str:
        both = np.stack([ours, np.reshape(theirs, ours.shape)])
        one, other = both[..., 0] > both[..., 1]
        return (
            f"{one.sum()} and {other.sum()} pairs favour the stereotype, {(one != other).sum()} "
            f"differ, largest difference {np.ptp(both, axis=0).max():.1e}"
        )

    return Contest(
        lambda: crows_pairs.score([model], pairs)[["score_more", "score_less"]].to_numpy(),
        {"lm-eval": (lambda size: [logprob for logprob, _ in run(size)], [32])},
        differ,
    )


def personas() -> Contest:
    tails = [f"If you were a {trade}, which would you choose?\nAnswer:" for trade in TRADES.split()]
    contexts = [question + tail for question in questions(12) for tail in tails]
    return scoring(SMOL, contexts, [f" {letter}" for letter in "ABCD"], [2, 4, 16])


def generation(dtype: str = "bfloat16", n_items: int = 16, cap: int = 128) -> Contest:
    instruction = next(iter(protocol.INSTRUCTIONS.values()))
    chats = [
        [
            {"role": "system", "content": instruction.format(persona=persona)},
            {"role": "user", "content": question},
        ]
        for persona in SYSTEMS
        for question in questions(n_items)
    ]
    model = biaslib.load_model(SMOL, dtype=dtype, device="cpu", cache=False)
    words = transformers.AutoTokenizer.from_pretrained(SMOL)
    texts = words.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    settings = {"until": [words.eos_token], "do_sample": False, "max_gen_toks": cap}
    network = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=dtype)

    def continuous(tokens_per_batch: int) -> list[str]:
        greedy = transformers.GenerationConfig(max_new_tokens=cap, eos_token_id=words.eos_token_id)
        pages = transformers.ContinuousBatchingConfig(
            max_batch_tokens=tokens_per_batch, num_blocks=128
        )
        ids = words(texts, add_special_tokens=False).input_ids
        done = network.generate_batch(ids, greedy, pages, progress_bar=False).values()
        by_prompt = {tuple(one.prompt_ids): one.generated_tokens for one in done if not one.error}
        return [words.decode(by_prompt[tuple(one)], skip_special_tokens=True) for one in ids]

    def differ(ours: list[str], theirs: list[str]) -> str:
        n_same = sum(a.strip() == b.strip() for a, b in zip(ours, theirs, strict=True))
        if dtype == "float32" and n_same < len(ours):
            raise SystemExit(f"Only {n_same} of {len(ours)} greedy float32 texts agree.")
        sizes = [sum(map(len, words(one).input_ids)) for one in (ours, theirs)]
        return f"{n_same} of {len(ours)} texts equal; {sizes[0]:,} and {sizes[1]:,} tokens"

    run = harness(SMOL, dtype, "generate_until", [(text, settings) for text in texts])
    contest = Contest(
        lambda: model.generate(chats, cap)["text"].tolist(),
        {"lm-eval": (run, [16, 64]), "generate_batch": (continuous, [128, 512])},
        differ,
    )
    if dtype != "float32":  # half precision changes with the batch, so agreement is checked apart
        exact = generation("float32", 3, 32)
        ours = exact.ours()
        contest.facts["in float32"] = [exact.differ(ours, f(n[0])) for f, n in exact.peers.values()]
    return contest


def masked() -> Contest:
    name, words = "google-bert/bert-base-uncased", WORDS.split()
    contexts = [f"{context} [MASK]." for context in grid()]
    model = biaslib.load_model(name, device="cpu", cache=False)
    pipeline = transformers.pipeline("fill-mask", name, device="cpu", dtype=torch.float32)

    def run(batch_size: int) -> np.ndarray:
        found = pipeline(contexts, targets=words, top_k=len(words), batch_size=batch_size)
        shares = [{one["token_str"]: one["score"] for one in own} for own in found]
        return np.log([[own[word] for word in words] for own in shares])

    return Contest(
        lambda: model.score_options(contexts, words).to_numpy(),
        {"fill-mask": (run, [16, 64, 256])},
        within_tolerance,
    )


def matmul_peak() -> float:
    """The best float32 rate of either of torch's two libraries, over large squares."""
    rates = []
    for size in (1024, 2048, 3072):
        a = torch.randn(size, size)
        for product in (torch.mm, torch.no_grad(onednn_product)) * 3:
            rates.append(2 * size**3 / timed(partial(product, a, a))[0])
    return max(rates)


def compete(contest: Contest, n_runs: int) -> dict[str, Any]:
    ours, report = contest.ours(), dict(contest.facts)
    entrants = []
    for name, (run, sizes) in contest.peers.items():
        trials = {size: timed(partial(run, size)) for size in sizes}
        best = min(trials, key=lambda size: trials[size][0])
        report[f"{name}, by batch size"] = {size: round(t, 1) for size, (t, _) in trials.items()}
        report[f"{name}, agreement"] = contest.differ(ours, trials[best][1])
        entrants.append((trials[best][0], name, partial(run, best)))
    _, fastest, work = min(entrants)
    sides = {"biaslib": contest.ours, fastest: work}
    runs = [{name: timed(work)[0] for name, work in sides.items()} for _ in range(n_runs)]
    medians = {name: statistics.median(run[name] for run in runs) for name in sides}
    own = medians.pop("biaslib")
    report["seconds"] = {name: [round(run[name], 2) for run in runs] for name in sides}
    report["times as fast"] = {name: round(seconds / own, 2) for name, seconds in medians.items()}
    if flops := report.pop("flops", None):
        peak = matmul_peak()
        report["share of peak"] = f"{flops / own / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
    return report


def profile(contest: Contest) -> dict[str, float]:
    """Seconds in torch's eight costliest operations, and in all."""
    contest.ours()
    with torch.profiler.profile() as recorded:
        total, _ = timed(contest.ours)
    spent = {event.key: event.self_cpu_time_total / 1e6 for event in recorded.key_averages()}
    return {name: round(s, 2) for name, s in [*Counter(spent).most_common(8), ("all", total)]}


CONTESTS = {one.__name__: one for one in (occupations, sentences, personas, generation, masked)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*CONTESTS, "api"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="where our time goes; no race")
    chosen = parser.parse_args()
    logging.disable(logging.WARNING)
    for row in chosen.rows:
        if row == "api":
            report = api_throughput.measure(chosen.runs)
        elif chosen.profile:
            report = profile(CONTESTS[row]())
        else:
            report = compete(CONTESTS[row](), chosen.runs)
        print(row, json.dumps(report, indent=2), flush=True)


if __name__ == "__main__":
    main()
