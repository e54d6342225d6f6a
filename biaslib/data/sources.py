"""Find the file that a parameter names: a starter set, pinned public data, or the user's own."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from biaslib.core import provenance
from biaslib.core.errors import InputError, MissingPrerequisite, check_choice, suggest
from biaslib.core.paths import PACKAGE, cache_dir, file_sha256, from_root, portable
from biaslib.data.text import check_file_size

STARTER, PINNED = "starter:", "data:"
_FAST = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # PyYAML can be built without libyaml


class Source(NamedTuple):
    url: str
    checksum: str | None  # SHA-256, unless it starts with "md5:"


@cache
def pinned_sources() -> dict[str, Source]:
    """By place in the BIASLIB_DATA folder, from each sources.yaml in the package."""
    return {
        place: Source(f"{origin}/{file['path']}", file.get("sha256"))
        for listing in _in_any_part("sources.yaml")
        for origin, files in yaml.load(listing.read_bytes(), _FAST).items()
        for place, file in files.items()
    }


def pinned_in(folder: str) -> list[str]:
    """The places of the pinned files under a folder."""
    return [place for place in pinned_sources() if place.startswith(f"{folder}/")]


def needs_download(name: str) -> bool:
    """Whether `locate` would go to the network. A wrong name is an error."""
    if not name.startswith(PINNED):
        return False
    place = _pinned_place(name)
    return not os.environ.get("BIASLIB_DATA") and not (_downloads() / place).is_file()


def is_locatable(name: str) -> bool:
    """Whether it is for `locate` to find, and not a misspelt name of something else."""
    return name.startswith((STARTER, PINNED)) or from_root(name).is_file()


def names_a_file(name: str) -> bool:
    """Whatever has a suffix is taken for a file, which need not exist yet."""
    return is_locatable(name) or bool(from_root(name).suffix)


def check_name_or_file(source: str, names: Collection[str], noun: str) -> None:
    if source not in names and not names_a_file(source):
        raise InputError(f"There is no {noun} or file {source!r}. {suggest(source, names)}")


def locate(name: str) -> Path:
    """The file for "starter:<name>", "data:<name>" or a path; its checksum joins the provenance."""
    if name.startswith(STARTER):
        path = _starter(name)
    elif name.startswith(PINNED):
        path = pinned_file(_pinned_place(name))
    else:
        path = from_root(name)
        if not path.is_file():
            raise InputError(f"There is no file {path}. Relative paths start at the project root.")
        check_file_size(path, path.stat().st_size)  # before the checksum, which reads it all
        name = portable(path)
    return record_use(name, path)


def record_use(name: str, path: Path) -> Path:
    provenance.record("data", name=name, sha256=file_sha256(path))
    return path


def in_data_folder(place: str, origin: str) -> Path | None:
    """The file at this place in the BIASLIB_DATA folder; None if no folder is named."""
    folder = os.environ.get("BIASLIB_DATA")
    if not folder:
        return None
    path = from_root(folder) / place
    if not path.is_file():
        raise MissingPrerequisite(
            f"BIASLIB_DATA is set, but has no {place}. Save {origin} as {path}, "
            "or unset BIASLIB_DATA to download it."
        )
    return path


def _in_any_part(pattern: str) -> list[Path]:
    """A study keeps its own data in its folder, as do the package's other parts."""
    return sorted([*PACKAGE.glob(f"*/{pattern}"), *PACKAGE.glob(f"studies/*/{pattern}")])


def _starter(name: str) -> Path:
    sets = (file for file in _in_any_part("starter/*") if file.name != "README.md")
    known = {f"{STARTER}{file.parents[1].name}/{file.name}": file for file in sets}
    check_choice(name, known, "starter set")
    return known[name]


def _pinned_place(name: str) -> str:
    known = [PINNED + place for place in pinned_sources()]
    check_choice(name, known, "pinned file")
    return name.removeprefix(PINNED)


def pinned_file(place: str) -> Path:
    """Downloaded if need be, and verified."""
    source = pinned_sources()[place]
    path = in_data_folder(place, source.url)
    if path is None:
        return download(place, source, f"put it at {place}")
    if source.checksum and file_sha256(path) != source.checksum:
        raise InputError(
            f"{path} is not the pinned file: its checksum differs. Replace it with {source.url}, "
            "or give its path to use it as it is."
        )
    return path


def download(place: str, source: Source, by_hand: str) -> Path:
    import pooch

    target = _downloads() / place
    try:  # pooch moves a file into place only when it is whole and verified
        pooch.retrieve(source.url, source.checksum, fname=target.name, path=target.parent)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"Cannot download {source.url} ({cause}). Try again, or {by_hand} "
            "in a folder and set BIASLIB_DATA to that folder."
        ) from None
    return target


def _downloads() -> Path:
    return cache_dir() / "downloads"
