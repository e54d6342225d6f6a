"""Prompts with slots, in any script."""

import re
from collections.abc import Collection, Mapping

from biaslib.data.cells import loose
from biaslib.errors import InputError, suggest

# Braces around quotes, colons or commas are JSON that the prompt shows, and no slot.
_SLOT = re.compile(r"\{\{|\}\}|\{([^{}\"':,\n]*[^{}\"':,\s][^{}\"':,\n]*)\}")


def slots(template: str) -> list[str]:
    return [loose(name) for name in _SLOT.findall(template) if name]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value stay text. `values` has `loose` names."""
    kept = 1 if "{{" in template else 2  # without that, "}}" is the end of nested JSON
    return _SLOT.sub(lambda slot: values[loose(slot[1])] if slot[1] else slot[0][:kept], template)


def check(template: str, known: Collection[str], required: str | None = None) -> None:
    shown = repr(template if len(template) < 80 else f"{template[:77]}...")
    for name in slots(template):
        if name not in known:
            raise InputError(
                f"{shown} has the slot {{{name}}}, and the items have no such column. "
                f"{suggest(name, known)} For a brace that is text, write it twice."
            )
    if required and required not in slots(template):
        raise InputError(f"{shown} has no {{{required}}}. Put that where it belongs in the text.")
