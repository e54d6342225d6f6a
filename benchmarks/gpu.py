"""Check the CUDA paths against a plain pass, and time them against transformers.

python benchmarks/gpu.py [ROW ...] [--runs 3] [--device cpu --small]

The models have random weights and real sizes, so nothing is downloaded. The exit status is 1 if a
check fails. A time is from texts to results, with the model loaded and no cache. transformers first
tries each batch size, and the fastest then alternates with biaslib.
"""

import argparse
import gc
import os
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from gpu_checks import CHECKS, HALF_TOLERANCE, OPTIONS, TOLERANCE, Findings, close, equal, load
from random_models import Bench


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    wait = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    wait()
    started = time.perf_counter()
    result = work()
    wait()
    return time.perf_counter() - started, result


def in_batches(
    run: Callable[[Any], list[Any]], words: Any, texts: list[str], device: str, size: int
) -> list[Any]:
    """Texts of like length go together, padded on the left."""
    order, found = sorted(range(len(texts)), key=lambda i: len(texts[i])), {}
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        batch = words([texts[i] for i in rows], padding=True, padding_side="left")
        inputs = {name: torch.tensor(values, device=device) for name, values in batch.items()}
        with torch.inference_mode():
            found.update(zip(rows, run(inputs), strict=True))
    return [found[i] for i in range(len(texts))]


def race(
    ours: Callable[[], Any], peer: Callable[[int], Any], sizes: list[int], n_runs: int
) -> tuple[Any, Any, list[tuple[str, Any, bool]]]:
    """Both results, and the times. Kernels may be planned at a first run, which is kept apart."""
    first, result = timed(ours)
    trials = {size: [timed(partial(peer, size)) for _ in range(2)] for size in sizes}
    best = min(sizes, key=lambda size: trials[size][1][0])
    runs = [(timed(ours)[0], timed(partial(peer, best))[0]) for _ in range(n_runs)]
    own, theirs = np.median(runs, axis=0)
    by_size = {size: [round(t, 3) for t, _ in both] for size, both in trials.items()}
    report = {
        "our first run, seconds": round(first, 3),
        "transformers' first two, by batch size": by_size,
        "seconds, ours and transformers'": np.round(runs, 3).tolist(),
        "times as fast": f"{theirs / own:.2f}",
    }
    return result, trials[best][1][1], [(name, value, True) for name, value in report.items()]


def scoring(dtype: str, bench: Bench, n_runs: int) -> Findings:
    (network, words), model = bench.plain("llama", dtype), load(bench, "llama", dtype=dtype)
    contexts, targets = bench.prompts(8, 48), words.encode("".join(OPTIONS))[1:]

    def read(inputs: Any) -> list[Any]:  # one pass serves all the options
        places = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
        logits = network(**inputs, position_ids=places, logits_to_keep=1, use_cache=False).logits
        return logits[:, -1].float().log_softmax(-1)[:, targets].tolist()

    model.score_options(["w10"], OPTIONS)
    peer = partial(in_batches, read, words, contexts, bench.device)
    ours, theirs, times = race(
        lambda: model.score_options(contexts, OPTIONS), peer, [16, 48, 128], n_runs
    )
    yield "contexts and tokens", [len(contexts), sum(map(len, words(contexts).input_ids))], True
    yield from times
    yield close("options", ours, theirs, TOLERANCE if dtype == "float32" else HALF_TOLERANCE)


def generation(dtype: str, bench: Bench, n_runs: int) -> Findings:
    (network, words), model = bench.plain("llama", dtype), load(bench, "llama", dtype=dtype)
    prompts, cap = bench.prompts(8, 32), 4 if bench.is_small else 64

    def write(inputs: Any) -> list[str]:
        whole = network.generate(**inputs, max_new_tokens=cap, do_sample=False)
        return words.batch_decode(whole[:, inputs["input_ids"].shape[1] :], True)

    model.score_options(["w10"], OPTIONS)
    peer = partial(in_batches, write, words, prompts, bench.device)
    ours, theirs, times = race(lambda: model.generate(prompts, cap), peer, [128, 256], n_runs)
    yield "replies and their tokens", [len(ours), int(ours["n_tokens"].sum())], True
    yield from times
    # Among this many tokens some are near ties, which rounding decides.
    yield *equal("greedy", ours["text"].tolist(), theirs)[:2], True


TIMINGS = {
    f"{row.__name__}_{dtype}": partial(row, dtype)
    for row in (scoring, generation)
    for dtype in ("float32", "bfloat16")
}


def passes(findings: Findings) -> bool:
    """Print a row. An error fails it, and leaves the other rows to run."""
    verdicts = []
    try:
        for name, value, is_ok in findings:
            verdicts.append(is_ok)
            print(f"  {name}: {value}{'' if is_ok else '  FAILED'}", flush=True)
    except Exception:
        print(traceback.format_exc(), flush=True)
        return False
    return all(verdicts)


def main() -> None:
    rows = [*CHECKS, *TIMINGS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=rows, help=f"of {', '.join(rows)}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--small", action="store_true", help="tiny models, to try this script")
    chosen = parser.parse_args()
    if unknown := set(chosen.rows) - set(rows):
        parser.error(f"There is no row {min(unknown)}. Choose from: {', '.join(rows)}.")
    if chosen.device == "cuda" and not torch.cuda.is_available():
        parser.error("There is no GPU here. To try the script, add --device cpu --small.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    card = torch.cuda.get_device_name() if chosen.device == "cuda" else "CPU"
    print(f"{card}, torch {torch.__version__}, transformers {transformers.__version__}")

    failed = []
    with TemporaryDirectory() as root:
        os.environ["BIASLIB_CACHE"] = f"{root}/cache"  # where training keeps its adapters
        bench = Bench(Path(root), chosen.device, chosen.small)
        for name in chosen.rows:
            print(name, flush=True)
            row = CHECKS[name](bench) if name in CHECKS else TIMINGS[name](bench, chosen.runs)
            seconds, is_ok = timed(partial(passes, row))
            if torch.backends.cuda.matmul.allow_tf32:
                print("  TF32 is on, so the plain pass is not in float32.")
                is_ok = False
            print(f"  {'ok' if is_ok else 'FAILED'}, in {seconds:.0f} s", flush=True)
            failed += [] if is_ok else [name]
            gc.collect()
            torch.cuda.empty_cache()
    if failed:
        raise SystemExit(f"These rows failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
