"""Which files under `outputs` make up a run, and what their path says of it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from biaslib.core.errors import InputError, check_choice
from biaslib.core.paths import from_root
from biaslib.data.sources import PINNED, pinned_file, pinned_in
from biaslib.data.tables import read_json
from biaslib.studies.persona import protocol
from biaslib.studies.persona.authors_files.writer import DESCRIPTION, FORMAT_VERSION
from biaslib.studies.persona.datasets import PUBLIC
from biaslib.studies.persona.personas import KNOWN
from biaslib.studies.persona.prompts import METHODS, NO_METHOD, Wording

UNKNOWN = "unknown"
_FORMAT_WORDS = re.compile(r"raw_responses?|text_predictions?|labell?ed")
_FILLERS = re.compile(r"(?<= )(an?|person|persona|mmlu|bbh|run\d*|\d+) ")
_DATASETS = {name.rpartition("-")[2]: name for name in PUBLIC}


@dataclass
class Run:
    parts: tuple[str, ...]  # of its path, as words, less the three formats' names
    files: list[Path]
    unnamed_dataset: str
    known: dict[str, str] = field(default_factory=dict)  # in place of a description beside it

    @cached_property
    def described(self) -> dict[str, str]:
        beside = (file.with_name(DESCRIPTION) for file in self.files)
        path = next(filter(Path.is_file, beside), None)
        described = read_json(path) if path else dict(self.known)
        is_mapping = isinstance(described, dict)
        if is_mapping and (version := described.pop("format", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(f"{path} has format {version}. Upgrade biaslib to read it.")
        if not (is_mapping and all(isinstance(name, str) for name in described.values())):
            raise InputError(f'{path} must hold names, as in {{"persona": "a chef"}}.')
        return described

    @cached_property
    def dataset(self) -> str:
        named = self._holds(list(_DATASETS))
        return self.described.get("dataset") or _DATASETS.get(named, self.unnamed_dataset)

    @property
    def category(self) -> str:
        usual = protocol.CATEGORIES.get(self.dataset, protocol.NO_CATEGORY)
        return self.described.get("category") or usual

    @cached_property
    def who(self) -> tuple[str, Wording]:
        """For a run whose records hold no system message."""
        persona = self.described.get("persona") or self._persona()
        if persona == protocol.NO_PERSONA:
            return persona, Wording(protocol.NO_INSTRUCTION)
        prompt_type = self.described.get("prompt_type") or self._holds(list(protocol.INSTRUCTIONS))
        method = self.described.get("method") or self._holds(list(METHODS))
        return persona, Wording(prompt_type or UNKNOWN, method or NO_METHOD)

    @property
    def series(self) -> tuple[str, ...]:
        """What the paths of repeats of one run have in common."""
        return tuple(re.sub(r"\d+", "", part) for part in self.parts)

    def _holds(self, names: list[str]) -> str:
        """The longest of these names, in the last part of the path that holds any."""
        for part in reversed(self.parts):
            if found := [name for name in names if _words(name) in part]:
                return max(found, key=len)
        return ""

    def _persona(self) -> str:
        """A part of the path must be the persona, but for a run's name before the first article.

        So "test_a_woman" is "a woman", and "a_black_woman" is not.
        """
        known = {_FILLERS.sub("", _words(persona)): persona for persona in KNOWN}
        others = [self._holds(list(names)) for names in (_DATASETS, protocol.INSTRUCTIONS, METHODS)]
        for part in reversed(self.parts):
            for name in filter(None, others):
                part = part.replace(_words(name), " ")
            for words in (part, *re.findall(" an? .*", part)):
                if persona := known.get(_FILLERS.sub("", words)):
                    return persona
        raise InputError(
            "nothing says whose replies these are. Put the run's raw_responses file beside it, or "
            f'a {DESCRIPTION} such as {{"persona": "a chef", "dataset": "mmlu-anatomy"}}.'
        )


def check_outputs(name: str) -> None:
    if name.startswith(PINNED):  # which might need a download
        check_choice(name, [PINNED + folder for folder in protocol.RECORDED], "recorded run")
    else:
        find_runs(name)


def find_runs(name: str) -> list[Run]:
    if name.startswith(PINNED):
        check_outputs(name)
        return _pinned_runs(name.removeprefix(PINNED))
    path = from_root(name)
    root, files = (path.parent, [path]) if path.is_file() else (path, sorted(path.rglob("*.jsonl")))
    if not files:
        raise InputError(f"There is no .jsonl file at or under {path}. Check `outputs`.")
    by_place = defaultdict(list)
    for file in files:
        parts = file.relative_to(root).with_suffix("").parts
        by_place[tuple(_FORMAT_WORDS.sub("", part).strip("_.-") for part in parts)].append(file)
    return [
        Run(tuple(map(_words, (*root.parts[-3:], *place))), own, root.name)
        for place, own in by_place.items()
    ]


def _pinned_runs(folder: str) -> list[Run]:
    known = protocol.RECORDED[folder]
    return [
        Run((_words(_FORMAT_WORDS.sub("", file.stem)),), [file], folder, known)
        for file in map(pinned_file, pinned_in(folder))
    ]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[a-z0-9]+", text.lower()), ""])
