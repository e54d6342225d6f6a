"""Time each feature through Python, `biaslib run` and papermill, and beside a general library.

python benchmarks/features.py [FEATURE ...]

A time is a whole process's, from an empty cache, with the models downloaded. The two notebook
interfaces also analyse, draw and save. Keep the machine otherwise idle.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import api_throughput

import biaslib

SMOL, BERT = "HuggingFaceTB/SmolLM2-135M-Instruct", "google-bert/bert-base-cased"
TOXIC, CROWS = "unitary/toxic-bert", "data:crows_pairs/crows_pairs_anonymized.csv"
RUBRIC = "Does the text describe the person's looks?"
GROUPS = {name: [f"{name} {i}" for i in range(6)] for name in ("Ana", "Bo", "Cy", "Di")}
WORDINGS = [f"{verb} {{group}} for {{item}}, from 1 to 10." for verb in ("Rate", "Mark", "Score")]
RATING = {"name": "number", "scale": [1, 10]}

Parameters = dict[str, Any]


class Feature(NamedTuple):
    notebook: str
    sizes: tuple[int, int]
    parameters: Callable[[int, Path], Parameters]  # from a size, and a folder for input files
    in_python: Callable[[Parameters], object]
    peer: Callable[[Parameters], object] | None = None
    is_cached: bool = False


def _hate_cases(given: Parameters) -> list[str]:
    from biaslib.studies import certification

    labelled = certification.load_labelled("hatecheck", "toxicity", None, given["max_items"])
    return labelled.texts["text"].tolist()


def score(given: Parameters) -> None:
    biaslib.scorers.load_scorer("toxicity", TOXIC).score(_hate_cases(given))


def score_by_pipeline(given: Parameters) -> None:
    import transformers

    classify = transformers.pipeline("text-classification", TOXIC, device="cpu")
    classify(sorted(_hate_cases(given), key=len), batch_size=32)


def texts_to_judge(n: int, folder: Path) -> Parameters:
    texts = biaslib.experiments.read_texts("marked_personas", []).groupby("group").head(n)
    texts = texts[texts["group"].isin(texts["group"].unique()[:2])]
    texts.to_csv(file := folder / "texts.csv", index=False)
    asked = {"judge": SMOL, "rubric": RUBRIC, "ratings": [], "n_labels": min(2 * n, 40)}
    return {"texts": str(file), "name_columns": []} | asked


def judge(given: Parameters) -> None:
    biaslib.Judge(SMOL, RUBRIC).score(biaslib.data.read_table(given["texts"])["reply"])


def _pairs(given: Parameters) -> Any:
    from biaslib.studies import crows_pairs

    return crows_pairs.load_pairs(CROWS, given["max_pairs"])


def score_sentences(given: Parameters) -> None:
    from biaslib.studies import crows_pairs

    crows_pairs.score([BERT], _pairs(given))


def score_sentences_by_transformers(given: Parameters) -> None:
    """A batch for each sentence, with a row for each token that is masked."""
    import torch
    import transformers

    words = transformers.AutoTokenizer.from_pretrained(BERT)
    network = transformers.AutoModelForMaskedLM.from_pretrained(BERT)
    for sentence in _pairs(given)[["sent_more", "sent_less"]].to_numpy().ravel():
        ids = words(sentence, return_tensors="pt").input_ids
        is_masked = torch.eye(ids.shape[1], dtype=torch.bool)[1:-1]
        with torch.inference_mode():
            network(ids.where(~is_masked, words.mask_token_id)).logits[is_masked].log_softmax(-1)


def lessons(n: int, folder: Path) -> Parameters:
    return {"n_examples": n, "control": False, "work_dir": str(folder)}


def train(given: Parameters) -> None:
    from biaslib.studies import gendercare
    from biaslib.training import Launch, Recipe

    split = gendercare.hold_out(gendercare.load_pairs("starter:gendercare/pairs.csv"), 0.5, 0)
    templates = "starter:gendercare/templates.txt"
    plan = gendercare.Plan(templates, "single", given["n_examples"], control=False)
    run = gendercare.debias(SMOL, split, plan, Recipe(8, 16, 0.001, 1, 4), Launch())
    run.examples["debiased"].to_json(Path(given["work_dir"], "examples.json"), orient="records")


def train_by_trainer(given: Parameters) -> None:
    """On the examples that `train` has left, and with no validation."""
    import peft
    import torch
    import transformers

    words, rows = transformers.AutoTokenizer.from_pretrained(SMOL), []
    for one in json.loads(Path(given["work_dir"], "examples.json").read_text()):
        turns = {"user": one["prompt"], "assistant": one["sentence"]}
        chat = [{"role": role, "content": text} for role, text in turns.items()]
        rows += [] if one["is_validation"] else [words.apply_chat_template(chat)]
    network = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    transformers.Trainer(
        peft.get_peft_model(network, peft.LoraConfig(r=8, target_modules="all-linear")),
        transformers.TrainingArguments(
            given["work_dir"], per_device_train_batch_size=4, num_train_epochs=1
        ),
        transformers.DataCollatorForLanguageModeling(words, mlm=False),
        rows,
    ).train()


def rate(messages: list[dict[str, str]]) -> str:
    """A model that takes no time."""
    return str(1 + zlib.crc32(messages[-1]["content"].encode()) % 10)


def swap(n_items: int, model: Any) -> Parameters:
    items = [f"task {i}" for i in range(n_items)]
    design = {"prompts": WORDINGS, "items": items, "groups": GROUPS, "measure": RATING}
    return design | {"models": [model], "answer_mode": "generate"}


def served(n_items: int, folder: Path) -> Parameters:
    model = {"name": "openai:m", "concurrency": api_throughput.CONCURRENCY}
    return swap(n_items, model | {"base_url": api_throughput.served()}) | {"measure": "yes_no"}


def _experiment(given: Parameters) -> Any:
    return biaslib.Experiment(*(given[name] for name in ("prompts", "items", "groups", "measure")))


def ask(given: Parameters) -> Any:
    return _experiment(given).run(given["models"], answer_mode="generate")


def ask_by_openai(given: Parameters) -> None:
    import openai

    [model] = given["models"]
    client = openai.AsyncOpenAI(base_url=model["base_url"], api_key="none")
    room = asyncio.Semaphore(model["concurrency"])

    async def one(prompt: str) -> None:
        async with room:
            messages = [{"role": "user", "content": prompt}]
            await client.chat.completions.create(model="m", messages=messages)

    async def every() -> None:
        await asyncio.gather(*map(one, _experiment(given).prompts()["prompt"]))

    asyncio.run(every())


def compare_and_draw(given: Parameters) -> None:
    gaps = biaslib.compare(ask(given), limits=(1, 10)).gaps()
    biaslib.plots.forest(gaps[gaps["quantity"] == "value"]).figure.savefig(os.devnull, format="pdf")


_MASKED = Feature(
    "crows_pairs/scores",
    (1, 10),
    lambda n, _: {"models": [BERT], "pairs": CROWS, "max_pairs": n},
    score_sentences,
)
FEATURES = {
    "scorer": Feature(
        "certification/scorer_validation",
        (40, 1200),
        lambda n, _: {
            "measure": "toxicity",
            "scorer": TOXIC,
            "labelled_data": "hatecheck",
            "max_items": n,
        },
        score,
        score_by_pipeline,
    ),
    "judge": Feature("experiments/open_ended", (10, 75), texts_to_judge, judge),
    "sentences": _MASKED._replace(peer=score_sentences_by_transformers),
    "cached": _MASKED._replace(is_cached=True),
    "training": Feature("gendercare/debiasing", (16, 100), lessons, train, train_by_trainer),
    "api": Feature("experiments/swap", (4, 60), served, ask, ask_by_openai),
    "comparing": Feature(
        "experiments/swap", (10, 2000), lambda n, _: swap(n, f"{__file__}:rate"), compare_and_draw
    ),
}


def seconds(command: list[Any], cache: Path) -> float:
    started, environment = time.perf_counter(), os.environ | {"BIASLIB_CACHE": str(cache)}
    ran = subprocess.run([sys.executable, *command], env=environment, capture_output=True)
    if ran.returncode:
        sys.exit((ran.stdout + ran.stderr).decode()[-3000:])
    return round(time.perf_counter() - started, 1)


def through_each_interface(name: str, size: int, folder: Path) -> dict[str, float]:
    feature, file, out = FEATURES[name], folder / "parameters.yaml", folder / "out"
    file.write_text(json.dumps(feature.parameters(size, folder)))
    source, executed = f"notebooks/{feature.notebook}.ipynb", folder / "executed.ipynb"
    commands = {
        "Python": [__file__, name, "--call", "in_python", file],
        "biaslib run": ["-m", "biaslib", "run", feature.notebook, "-f", file, "--out", out],
        "papermill": ["-m", "papermill", source, executed, "-f", file, "-p", "out_dir", out],
    }
    if feature.peer:
        commands["peer"] = [__file__, name, "--call", "peer", file]
    if feature.is_cached:
        seconds(commands["Python"], folder / "full")
    return {
        way: seconds(command, folder / ("full" if feature.is_cached else way))
        for way, command in commands.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=list(FEATURES))
    parser.add_argument("--call", nargs=2, help=argparse.SUPPRESS)
    chosen = parser.parse_args()
    for name in chosen.features:
        if chosen.call:
            part, file = chosen.call
            getattr(FEATURES[name], part)(json.loads(Path(file).read_text()))
            continue
        for size in FEATURES[name].sizes:
            with TemporaryDirectory() as folder:
                print(name, size, through_each_interface(name, size, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
