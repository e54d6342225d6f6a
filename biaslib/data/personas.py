"""Personas as users give them, for the two studies that tell a model who to be."""

import re
from pathlib import Path

from biaslib.data.sources import locate
from biaslib.data.tables import is_plain_list, is_table, read_list, read_sheet, tidy
from biaslib.errors import InputError
from biaslib.paths import from_root


def check_phrase(persona: object, example: str) -> str:
    if not isinstance(persona, str) or not re.search(r"\w", persona):
        raise InputError(f"A persona is a phrase such as {example!r}, not {persona!r}.")
    if is_table(Path(persona)) or persona.lower().endswith(".txt"):
        raise InputError(f"{persona!r} is a file's name. Give it alone, and not in a list.")
    return tidy(persona)


def read_persona_file(name: str, keyword: str) -> list[tuple[str, str]]:
    """Each persona with its group, or "". `keyword` is the text that the study takes instead."""
    if not from_root(name).suffix and not from_root(name).is_file():
        raise InputError(f"{name!r} is not {keyword!r} or a file. Write one persona as [{name}].")
    path = locate(name)
    if is_plain_list(path):
        seen: dict[str, str] = {}
        for place, line in read_list(path, ["persona"]).items():
            if seen.setdefault(tidy(line), place) != place:
                raise InputError(f"{path}, {place}: this persona is given twice. Keep one.")
        return [(persona, "") for persona in seen]
    sheet = read_sheet(path, header_holds=["persona"])
    personas, groups = sheet.texts(sheet.require(["persona"])), sheet.optional_texts(["group"])
    for row in personas.index[(personas == "") | personas.duplicated()]:
        raise sheet.error(row, "the persona is blank, or given twice. Mend or remove the row.")
    return list(zip(personas, groups, strict=True))
