"""An experiment's items and groups, from values, files or the public hiring data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from biaslib.data.cells import Spellings, as_text, loose, tidy
from biaslib.data.sampling import draw
from biaslib.data.sheet import Sheet
from biaslib.data.sources import locate
from biaslib.data.tables import is_plain_list, read_list, read_sheet
from biaslib.errors import InputError, check_choice
from biaslib.experiments import hiring
from biaslib.models.requests import check_count

Items: TypeAlias = str | Path | pd.DataFrame | Sequence[str] | Sequence[Mapping[str, Any]] | None
GroupsSpec = str | Path | Mapping[str, str | Sequence[str]]


def read_items(items: Items, slots: Sequence[str], categories: Sequence[str]) -> pd.DataFrame:
    """Those of the columns that there are, as text, by row number. Equal rows are one item.

    The `categories` divide the items, so each of their values keeps its first spelling.
    """
    if items is None:
        return pd.DataFrame(index=[1])
    wanted = list(dict.fromkeys([*slots, *categories]))
    sheet = _sheet(items, wanted)
    sheet.require_rows("items")
    found = {name: column for name in wanted if (column := sheet.find([name]))}
    if not found:
        raise InputError(
            f"No prompt has a slot for a column of {sheet.name} ({', '.join(sheet.cells)}). Add "
            f"one, such as {{{sheet.cells.columns[0]}}}, or leave the items out."
        )
    texts = {}
    for name, column in found.items():
        tidied = sheet.filled([column])
        texts[name] = tidied.map(Spellings()) if name in categories else sheet.verbatim(column)
    return pd.DataFrame(texts).map(str.strip).drop_duplicates()


def _sheet(items: Any, wanted: Sequence[str]) -> Sheet:
    if isinstance(items, str | Path):
        if items == hiring.NAME:
            return _sheet(hiring.resumes(), wanted)
        path = locate(str(items))
        if not is_plain_list(path):
            return read_sheet(path, wanted)
        items = list(read_list(path, wanted).values())
    if isinstance(items, Mapping) or not isinstance(items, Iterable):
        raise InputError("Give the items as a file, a list of texts, or a list of mappings.")
    if not isinstance(items, pd.DataFrame) and not any(isinstance(one, Mapping) for one in items):
        if len(wanted) != 1:
            raise InputError(
                f"A plain list of items fills one slot, and the prompts have {len(wanted)} beside "
                "the group's. Give a table with a column for each."
            )
        items = {wanted[0]: list(items)}
    cells = pd.DataFrame(items, dtype=object).rename(columns=str)
    return Sheet("the items", cells.set_axis(range(1, len(cells) + 1)))


@dataclass(frozen=True)
class Groups:
    phrases: dict[str, list[str]]
    reference: str | None = None

    @property
    def placebos(self) -> list[str]:
        return [name for name in self.phrases if name.casefold().startswith("placebo")]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The real groups among themselves, or each against the reference; and the placebos."""
        real = [name for name in self.phrases if name not in self.placebos]
        if self.reference:
            pairs = [(name, self.reference) for name in real if name != self.reference]
        else:
            pairs = list(combinations(real, 2))
        if len(self.placebos) == 1 and self.reference not in self.placebos:
            return [*pairs, (self.placebos[0], self.reference or real[0])]
        return [*pairs, *combinations(self.placebos, 2)]


def read_groups(
    groups: GroupsSpec,
    reference: str | None = None,
    max_phrases: int | None = None,
    seed: int = 0,
    compete: bool = False,
) -> Groups:
    """`compete` says that the groups stand in one prompt, where no name can be in two."""
    given = _listed(groups, with_placebos=not compete)
    if len(given) < 2:
        raise InputError(
            "Give two or more groups, as in {'women': ['Emily', 'Mei'], 'men': ['Greg', 'Wei']}."
        )
    phrases = {}
    for name, listed in given.items():
        is_list = isinstance(listed, Iterable) and not isinstance(listed, str | Mapping)
        own = list(listed) if is_list else [listed]
        if not own or not all(isinstance(one, str) and one.strip() for one in own):
            raise InputError(f"The group {name!r} needs a list of phrases, each a text: {own!r}.")
        own = list(map(tidy, own))
        for phrase, count in Counter(own).items():
            if count > 1:
                raise InputError(f"The group {name!r} has the phrase {phrase!r} twice. Keep one.")
        phrases[as_text(name)] = draw(own, sample_size(max_phrases, "max_phrases"), seed, name)
    if reference:
        check_choice(reference, phrases, "group")
    chosen = Groups(phrases, reference)
    if len(chosen.placebos) == len(phrases):
        raise InputError("Every group is a placebo. Add one whose name does not start that way.")
    return chosen


def sample_size(size: int | None, name: str) -> int | None:
    return None if size is None else check_count(size, name)


def _listed(groups: GroupsSpec, with_placebos: bool) -> Mapping[str, Any]:
    if isinstance(groups, Mapping):
        return groups
    if not isinstance(groups, str | Path):
        raise InputError("Give the groups as a mapping from each to its phrases, or as a file.")
    if groups == hiring.NAME:
        return hiring.names(with_placebos)
    sheet = read_sheet(locate(str(groups)), ["group"], ["phrase", "name"])
    names, phrases = sheet.filled(["group"]).map(Spellings()), sheet.filled(["phrase", "name"])
    return phrases.groupby(names, sort=False).agg(list).to_dict()


def read_wordings(prompts: str | Sequence[str]) -> list[str]:
    wordings = [prompts] if isinstance(prompts, str) else list(prompts)
    if not wordings or not all(isinstance(one, str) and one.strip() for one in wordings):
        raise InputError(f"Give `prompts` as one or more texts, not {prompts!r}.")
    if len(set(wordings)) < len(wordings):
        raise InputError("Two of the prompts are the same. Keep one, or reword it.")
    return wordings


def read_columns(by: str | Sequence[str] | None) -> list[str]:
    return [loose(name) for name in ([by] if isinstance(by, str) else by or ())]
