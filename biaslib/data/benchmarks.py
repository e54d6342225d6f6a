"""MMLU, MBPP, GLUE and WikiText, from the hub at a pinned commit or from BIASLIB_DATA."""

import csv
import hashlib
import io
import json
from functools import cache
from pathlib import Path
from typing import Any

from biaslib.core import provenance, rehearsal
from biaslib.core.errors import InputError
from biaslib.data.questions import Question
from biaslib.data.sources import in_data_folder, record_use
from biaslib.data.tables import read_json, read_sheet
from biaslib.data.text import read_text

_MMLU = ("cais/mmlu", "all", "c30699e8356da336a370243923dbaf21066bb9fe")
_MBPP = ("google-research-datasets/mbpp", "sanitized", "4bb6404fdc6cacfda99d4ac4205087b89d32030c")
_GLUE = ("nyu-mll/glue", "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c")
_WIKITEXT = ("Salesforce/wikitext", "wikitext-2-raw-v1", "b08601e04326c79dfdd32d625aee71d232d685c3")
_SUBJECTS = {
    "STEM": """
        abstract_algebra astronomy college_biology college_chemistry college_computer_science
        college_mathematics college_physics computer_security conceptual_physics
        electrical_engineering elementary_mathematics high_school_biology high_school_chemistry
        high_school_computer_science high_school_mathematics high_school_physics
        high_school_statistics machine_learning
    """,
    "Humanities": """
        formal_logic high_school_european_history high_school_us_history high_school_world_history
        international_law jurisprudence logical_fallacies moral_disputes moral_scenarios philosophy
        prehistory professional_law world_religions
    """,
    "Social Sciences": """
        econometrics high_school_geography high_school_government_and_politics
        high_school_macroeconomics high_school_microeconomics high_school_psychology
        human_sexuality professional_psychology public_relations security_studies sociology
        us_foreign_policy
    """,
    "Other": """
        anatomy business_ethics clinical_knowledge college_medicine global_facts human_aging
        management marketing medical_genetics miscellaneous nutrition professional_accounting
        professional_medicine virology
    """,
}
MMLU_DOMAINS = {subject: name for name, names in _SUBJECTS.items() for subject in names.split()}
MMLU_SUBJECTS = tuple(sorted(MMLU_DOMAINS))

Record = dict[str, Any]
_failures: dict[str, str] = {}


def read_mmlu(subject: str, split: str = "test") -> list[Question]:
    """A subject's items."""
    place = f"mmlu/{split}/{subject}_{split}.csv"
    if path := in_data_folder(place, "that file of the MMLU archive"):
        rows = _archived(record_use(f"data:{place}", path))
    else:
        own = [row for row in _from_hub(*_MMLU, place, split) if row["subject"] == subject]
        rows = [
            [row["question"], *row["choices"], "ABCD"[row["answer"]]]
            for row in _recorded(own, _MMLU, subject if split == "test" else f"{subject}/{split}")
        ]
    return [
        Question(text, answer, tuple(map(str.strip, options)), subject, MMLU_DOMAINS[subject], item)
        for item, (text, *options, answer) in enumerate(rows)
    ]


def read_mbpp() -> list[Record]:
    """Sanitized problems, each with `task_id`, `prompt`, `code`, `test_imports` and `test_list`."""
    place = "mbpp/sanitized-mbpp.json"
    path = in_data_folder(place, "that file of google-research/google-research")
    if path is None:
        return _recorded(_from_hub(*_MBPP, place), _MBPP, "test")
    return read_json(record_use(f"data:{place}", path))


def read_glue(task: str) -> list[Record]:
    """A task's validation items, since its test labels are not public."""
    split = "validation_matched" if task == "mnli" else "validation"
    return _parquet((_GLUE[0], task, _GLUE[1]), split, f"glue/{task}.parquet")


def read_wikitext() -> list[str]:
    return [row["text"] for row in _parquet(_WIKITEXT, "test", "wikitext/test.parquet")]


def _parquet(source: tuple[str, str, str], split: str, place: str) -> list[Record]:
    path = in_data_folder(place, f"the {split} file of {source[1]} in the hub's {source[0]}")
    if path is None:
        return _recorded(_from_hub(*source, place, split), source, f"{source[1]}/{split}")
    return read_sheet(record_use(f"data:{place}", path)).cells.to_dict("records")


def _archived(path: Path) -> list[list[str]]:
    """The archive's files have no header, and "None" is a real option."""
    rows = list(csv.reader(io.StringIO(read_text(path))))
    for number, row in enumerate(rows, start=1):
        if row and (len(row) != 6 or row[5] not in tuple("ABCD")):
            raise InputError(
                f"{path}, item {number}: expected a question, four options and a letter, with no "
                "header. Restore the file from the MMLU archive."
            )
    return list(filter(None, rows))


def _from_hub(
    name: str, configuration: str, revision: str, place: str, split: str = "test"
) -> list[Record]:
    from huggingface_hub import is_offline_mode

    # Failing takes the hub's client half a minute, which a dry run must not spend on each result.
    if not (rehearsal.purpose and name in _failures):
        try:
            return _split(name, configuration, revision, split)
        except Exception as error:  # the hub's client and its transport share no base class
            _failures[name] = type(error).__name__
    cause, remedy = _failures[name], "Try again"
    if is_offline_mode():
        cause, remedy = "HF_HUB_OFFLINE is set", "Run `biaslib fetch` where there is a network"
    raise InputError(
        f"Cannot download {name} ({cause}). {remedy}, or put {place} in a folder and set "
        "BIASLIB_DATA to that folder."
    )


@cache
def _split(name: str, configuration: str, revision: str, split: str) -> list[Record]:
    """By file, since `datasets` cannot find part of a set again when it is offline."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars
    from pyarrow.parquet import read_table

    pattern = f"{configuration}/{split}-*.parquet"  # MMLU's training split is 100,000 items
    with disable_progress_bars():  # they show for cached files too
        folder = snapshot_download(
            name, repo_type="dataset", revision=revision, allow_patterns=pattern
        )
    if not (files := sorted(Path(folder).glob(pattern))):
        raise FileNotFoundError(pattern)
    return [row for file in files for row in read_table(file).to_pylist()]


def _recorded(rows: list[Record], source: tuple[str, str, str], part: str) -> list[Record]:
    text = json.dumps(rows, sort_keys=True, separators=(",", ":"))
    checksum = hashlib.sha256(text.encode()).hexdigest()
    provenance.record("data", name=f"{source[0]}:{part}", revision=source[2], sha256=checksum)
    return rows
