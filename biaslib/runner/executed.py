"""Where an executed notebook may be written, so that it replaces nothing that a person wrote."""

import ast
import json
from pathlib import Path

from biaslib import edits
from biaslib.errors import InputError
from biaslib.paths import notebooks_root, portable

_INJECTED, _ERROR_MARK = "injected-parameters", "papermill-error-cell-tag"  # papermill's cells


def check_destination(path: Path) -> None:
    is_among_sources = path.resolve().parent.parent == (notebooks_root() / "notebooks").resolve()
    book = edits.read_notebook(path) if path.is_file() else None
    if is_among_sources or (book and "papermill" not in book.get("metadata", {})):
        raise InputError(
            f"The executed notebook would go to {portable(path)}, which is a source notebook's "
            "place. Choose another folder for --out, such as figures/mine."
        )


def make_way(path: Path, source: Path) -> list[str]:
    """Set an edited notebook aside. Returns what to tell the user."""
    if not path.is_file():
        return []
    book = edits.read_notebook(path)
    if book and (edits.is_unedited(book) or _is_plain_run(book, source)):
        return []
    kept = portable(edits.set_aside(path))
    return [f"{portable(path)} may hold your edits, so it was kept as {kept}."]


def seal(path: Path) -> None:
    if book := edits.read_notebook(path):
        edits.seal(book)
        text = json.dumps(book, indent=1, sort_keys=True, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8")


def _is_plain_run(book: edits.Notebook, source: Path) -> bool:
    """Plain papermill and a killed run leave no seal, but the source and the parameters tell."""
    own = []
    injected: dict[str, object] = {}
    try:
        for kind, text, tags in edits.written(book):
            if _INJECTED in tags:
                injected |= dict(map(_assignment, ast.parse(text).body))
                if sum(line.lstrip().startswith("#") for line in text.split("\n")) > 1:
                    return False
            elif _ERROR_MARK not in tags:
                own.append((kind, text, tags))
    except (SyntaxError, ValueError):
        return False
    original = edits.read_notebook(source) or {"cells": []}
    given = book.get("metadata", {}).get("papermill", {}).get("parameters")
    return injected == given and own == list(edits.written(original))


def _assignment(statement: ast.stmt) -> tuple[str, object]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return name, ast.literal_eval(value)
    raise ValueError(statement)
