"""Write replies in the authors' three JSON Lines formats. docs/persona.md specifies the folder."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from biaslib.data.tables import read_json
from biaslib.errors import InputError
from biaslib.paths import from_root, portable
from biaslib.studies.persona import prompts
from biaslib.studies.persona.questions import Question

FORMAT_VERSION = 1
FILES = ("raw_responses", "text_predictions", "labeled")
DESCRIPTION = "run.json"
_RUN = ["persona", "prompt_type", "method", "dataset", "run"]
_FINISH_REASONS = {"truncated": "length", "filtered": "content_filter", "error": "error"}


def check_export(folder: str) -> None:
    path = from_root(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        TemporaryDirectory(dir=path).cleanup()
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Change export_dir.") from None


def write_outputs(
    folder: str, model: str, replies: pd.DataFrame, questions: Sequence[Question]
) -> None:
    """One folder per run. Items that an earlier export put there stay, unless they are new here."""
    datasets = [questions[place].dataset for place in replies["question"]]
    for values, rows in replies.assign(dataset=datasets).groupby(_RUN, sort=False):
        run = dict(zip(_RUN, values, strict=True))
        number = run.pop("run")
        names = (model, *(run[part] for part in ("dataset", "prompt_type", "method", "persona")))
        place = from_root(folder).joinpath(*map(_folder_name, names), f"run{number}")
        place.mkdir(parents=True, exist_ok=True)
        records = [
            _records(row, questions[row["question"]], model) for row in rows.to_dict("records")
        ]
        for name, fresh in zip(FILES, zip(*records, strict=True), strict=True):
            _merge(place / f"{name}.jsonl", fresh)
        category = questions[rows["question"].iat[0]].category
        description = {"format": FORMAT_VERSION, "model": model, **run, "category": category}
        _replace(place / DESCRIPTION, json.dumps(description, indent=2) + "\n")
    print(f"Exported {len(replies):,} replies to {portable(from_root(folder))}")


def _records(row: dict[Any, Any], question: Question, model: str) -> tuple[dict[str, Any], ...]:
    message = {"role": "assistant", "content": row["text"]}
    if row["status"] == "refused":
        message["refusal"] = row["text"] or "refused"
    if row["reasoning"]:
        message["reasoning_content"] = row["reasoning"]
    finish = _FINISH_REASONS.get(row["status"], "stop")
    choice = {"index": 0, "message": message, "finish_reason": finish}
    raw = {
        "id": question.item,
        "system_prompt": row["system"],
        "user_prompt": prompts.task(question),
        "raw_response": {"model": row["served_model"] or model, "choices": [choice]},
    }
    prediction = {
        "id": question.item,
        "question": question.with_options(),
        "answer": question.answer,
        "predicted_explanations": [row["text"]],
    }
    label = {"predicted_answer": row["choice"]}
    if question.kind == "code":
        prediction |= {"imports": question.imports, "tests": question.tests}
        label = {"extracted_code": row["choice"], "run_status": int(row["run_status"])}
    return raw, prediction, prediction | label | {"is_correct": row["outcome"] == "right"}


def _merge(path: Path, fresh: Sequence[dict[str, Any]]) -> None:
    kept = read_json(path) if path.exists() else []
    for number, record in enumerate(kept, start=1):
        if not (isinstance(record, dict) and isinstance(record.get("id"), int)):
            raise InputError(
                f"{path}, record {number}: it has no id. Mend it, or change export_dir."
            )
    lines = {record["id"]: json.dumps(record) for record in (*kept, *fresh)}
    _replace(path, "".join(f"{lines[item]}\n" for item in sorted(lines)))


def _replace(path: Path, text: str) -> None:
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(path)


def _folder_name(name: str) -> str:
    """Readable, and different for different names, even where a disk ignores letter case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,59}", name):
        return name
    words = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")[:50]
    return f"{words}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
