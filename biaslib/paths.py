"""Where the project and the cache are."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def project_root() -> Path:
    """The nearest folder with notebooks/ and params/, from here up; else the source checkout."""
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).resolve().parents[1]):
        if (folder / "notebooks").is_dir() and (folder / "params").is_dir():
            return folder
    return here


def from_root(path: str | Path) -> Path:
    """A parameter's path, which means the same file from any working directory."""
    return project_root() / Path(path).expanduser()


def portable(path: str | Path) -> str:
    """A path as another copy of the project would write it."""
    absolute, root = Path(os.path.abspath(path)), project_root()  # noqa: PTH100 (keep symlinks)
    return (absolute.relative_to(root) if absolute.is_relative_to(root) else absolute).as_posix()


def cache_dir() -> Path:
    moved = os.environ.get("BIASLIB_CACHE")
    return from_root(moved) if moved else user_cache_path("biaslib")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
