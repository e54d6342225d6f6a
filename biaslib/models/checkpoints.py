"""Resolve a hub id or a folder to exact content, or to the cache's record of it."""

import errno
import hashlib
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from biaslib.core.errors import InputError
from biaslib.core.paths import file_sha256, from_root, portable
from biaslib.models import dry_run, replay
from biaslib.models.cache import Cache, canonical

_FOLDER_MARK = "sha256:"
_COMMIT = re.compile(r"[0-9a-f]{40}")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_CONFIG, _ADAPTER_CONFIG = "config.json", "adapter_config.json"
# What transformers and peft read, and so what a folder's hash covers. Cache keys depend on these.
_MODEL_FILES = re.compile(
    r".*\.(safetensors|model|spm|tiktoken|jinja|index\.json)|.*model.*\.bin"
    r"|(adapter_|generation_)?config\.json|(tokenizer|chat_template|special_tokens_map|added_tokens).*\.json"
    r"|.*vocab.*\.(json|txt)|merges\.txt|bpe\.codes|(configuration|modeling|tokenization).*\.py"
)
_INCIDENTAL_KEYS = (
    "_name_or_path",
    "base_model_name_or_path",
    "peft_version",
    "transformers_version",
)


@dataclass(frozen=True)
class Checkpoint:
    """A model's or an adapter's files, at one commit or with one content hash."""

    source: str  # a hub id or an absolute path
    revision: str
    base: str | None = None  # for an adapter: the model that it was trained on
    base_revision: str | None = None

    @property
    def is_folder(self) -> bool:
        return self.revision.startswith(_FOLDER_MARK)

    @property
    def name(self) -> str:
        return portable(self.source) if self.is_folder else self.source

    @property
    def key(self) -> str:
        """Its part of a cache key. A folder is known by content alone, so it can move."""
        return self.revision if self.is_folder else f"{self.source}@{self.revision}"

    @property
    def hub_arguments(self) -> dict[str, Any]:
        return {} if self.is_folder else {"revision": self.revision}

    def settings(self, file: str) -> Any:
        """One of its JSON files; empty if it has none."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        if self.is_folder:
            path = Path(self.source, file)
            return _read_json(path) if path.is_file() else {}
        try:
            return _read_json(Path(hf_hub_download(self.source, file, revision=self.revision)))
        except RemoteEntryNotFoundError:
            return {}
        except OSError as error:
            raise self.unloadable(error) from None

    def on_disk(self, file: str) -> str:
        """One of its files, if that needs no download; otherwise empty."""
        from huggingface_hub import try_to_load_from_cache

        if self.is_folder:
            path = Path(self.source, file)
            return path.read_text(encoding="utf-8") if path.is_file() else ""
        found = try_to_load_from_cache(self.source, file, revision=self.revision)
        return Path(found).read_text(encoding="utf-8") if isinstance(found, str) else ""

    def unloadable(self, error: Exception) -> InputError:
        """What to raise when a request needs its files, and they cannot be read."""
        from huggingface_hub import is_offline_mode

        need = f"This request is not in the cache, so it needs the model {self.name}"
        causes = list(_causes(error))
        if any(getattr(cause, "errno", None) == errno.ENOSPC for cause in causes):
            return InputError(f"{need}, but the disk is full. Free some space, or set HF_HOME.")
        is_absent = "LocalEntryNotFoundError" in (type(cause).__name__ for cause in causes)
        if not self.is_folder and (is_absent or (is_offline_mode() and isinstance(error, OSError))):
            return InputError(
                f"{need} (commit {self.revision[:12]}), which is not downloaded and cannot be "
                "reached. Go back to the parameters that the cache or pack was made with, or get "
                "the model with `biaslib fetch` where there is a network."
            )
        remedy = "Save it again" if self.is_folder else f"Run `hf cache rm model/{self.source}`"
        return InputError(
            f"{need}, which cannot be loaded. Are its files damaged? {remedy}. {error}"
        )

    def verify(self, cache: Cache) -> None:
        """Refuse to load files other than those that the cache keys name."""
        if not self.is_folder:
            return
        if not Path(self.source).is_dir():
            raise InputError(
                f"The folder {self.name} is missing, and this request is not in the cache. "
                "Restore the folder."
            )
        if _content_hash(Path(self.source), cache) != self.revision:
            raise InputError(f"{self.name} has changed since load_model. Call load_model again.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def resolve(name: str, revision: str | None, cache: Cache, mark: str = _CONFIG) -> Checkpoint:
    """`mark` is the file by which a checkpoint that is no adapter is known."""
    path = Path(name).expanduser().absolute()
    if path.is_dir():
        if revision is not None:
            raise InputError(f"{name} is a folder, so it has no revisions. Leave `revision` out.")
        record = _describe_folder(path, cache, mark)
        if cache.recall("folder", portable(path)) != record:
            cache.remember("folder", portable(path), value=record)
        return Checkpoint(str(path), **record)
    if recorded := _lost_folder(name, path, cache):
        warnings.warn(
            f"The folder {portable(path)} is missing; using its cached results.", stacklevel=1
        )
        return Checkpoint(str(path), **recorded)
    if not _HUB_ID.fullmatch(name):
        raise InputError(f"There is no folder {portable(path)}. Give a model's folder or hub id.")
    return Checkpoint(name, **_describe_hub(name, revision, cache, mark))


def anchored(name: str, cache: Cache) -> str:
    """Start a folder's name at the project root, even if only the cache remembers the folder."""
    path = from_root(name)
    is_folder = name.startswith(".") or path.is_dir() or _lost_folder(name, path, cache)
    return str(path) if is_folder else name


def _lost_folder(name: str, path: Path, cache: Cache) -> dict[str, Any] | None:
    """The record of a folder that is gone, unless its name is also a model's on the hub."""
    recorded = cache.recall("folder", portable(path))
    if recorded and _HUB_ID.fullmatch(name):
        with suppress(InputError):
            _describe_hub(name, None, cache, _CONFIG)
            return None
    return recorded


def _describe_folder(folder: Path, cache: Cache, mark: str) -> dict[str, Any]:
    for config in (_ADAPTER_CONFIG, mark):
        if (folder / config).is_file():
            return _record(_content_hash(folder, cache), folder / config)
    raise InputError(
        f"{portable(folder)} has neither {mark} nor {_ADAPTER_CONFIG}. "
        "Give a folder that save_pretrained wrote."
    )


def _record(revision: str, config: Path) -> dict[str, Any]:
    if config.name != _ADAPTER_CONFIG:
        return {"revision": revision}
    adapter = _read_json(config)
    base = adapter.get("base_model_name_or_path") or ""
    if base and Path(base).is_dir():
        base = portable(base)
    return {"revision": revision, "base": base, "base_revision": adapter.get("revision")}


def is_model_file(name: str) -> bool:
    return bool(_MODEL_FILES.fullmatch(name))


def _content_hash(folder: Path, cache: Cache) -> str:
    files = [file for file in sorted(folder.iterdir()) if is_model_file(file.name)]
    # Hashing weights takes a while, so the hash is kept for as long as no file is touched.
    stats = [file.stat() for file in files]
    stamp = [
        [file.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        for file, stat in zip(files, stats, strict=True)
    ]
    known = cache.recall("stamp", str(folder))
    if known and known["stamp"] == stamp:
        return known["hash"]
    content = _hash_of(tuple(files), canonical(stamp))
    cache.remember("stamp", str(folder), value={"stamp": stamp, "hash": content})
    return content


@lru_cache
def _hash_of(files: tuple[Path, ...], stamp: str) -> str:
    """Kept by `stamp` in this process too, since a disabled cache remembers nothing."""
    listing = canonical({file.name: _file_hash(file) for file in files})
    return _FOLDER_MARK + hashlib.sha256(listing.encode()).hexdigest()


def _file_hash(file: Path) -> str:
    if not file.name.endswith("config.json") or file.name.startswith("tokenizer"):
        return file_sha256(file)
    settings = {
        key: value for key, value in _read_json(file).items() if key not in _INCIDENTAL_KEYS
    }
    if isinstance(settings.get("target_modules"), list):  # peft writes a set, in any order
        settings["target_modules"].sort()
    return hashlib.sha256(canonical(settings).encode()).hexdigest()


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON ({error}). Save the model again.") from None


def _describe_hub(name: str, revision: str | None, cache: Cache, mark: str) -> dict[str, Any]:
    recorded = cache.recall("hub", name, revision)
    if dry_run.is_offline():
        return recorded or {"revision": dry_run.UNKNOWN}
    if recorded and (_COMMIT.fullmatch(revision or "") or replay.is_on()):
        return recorded
    replay.forbid(f"the results of {name}")
    try:
        record = _ask_hub(name, revision, mark)
    except Exception as error:  # the hub's client and its transport share no base class
        fallback = recorded or _from_downloads(name, revision, mark)
        if fallback is None:
            raise InputError(_explain(name, revision, error)) from None
        record = fallback
    if record != recorded:
        cache.remember("hub", name, revision, value=record)
        cache.remember("hub", name, record["revision"], value=record)
    return record


def _ask_hub(name: str, revision: str | None, mark: str) -> dict[str, Any]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    def commit_with(filename: str) -> str:
        url = hf_hub_url(name, filename, revision=revision)
        commit = get_hf_file_metadata(url, timeout=10).commit_hash
        if not commit:
            raise ConnectionError("the reply names no commit")
        return commit

    try:
        return {"revision": commit_with(mark)}
    except EntryNotFoundError:
        commit = commit_with(_ADAPTER_CONFIG)
        return _record(commit, Path(hf_hub_download(name, _ADAPTER_CONFIG, revision=commit)))


def _from_downloads(name: str, revision: str | None, mark: str) -> dict[str, Any] | None:
    from huggingface_hub import try_to_load_from_cache

    for config in (_ADAPTER_CONFIG, mark):
        found = try_to_load_from_cache(name, config, revision=revision)
        if isinstance(found, str):
            return _record(Path(found).parent.name, Path(found))
    return None


def _explain(name: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    if isinstance(error, GatedRepoError):
        return f"{name} is gated. Accept its terms on huggingface.co, then run `hf auth login`."
    if isinstance(error, RevisionNotFoundError):
        return f"{name} has no revision {revision!r}. Give a branch, tag or commit that it has."
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"{name} is neither a folder nor a model that the hub offers you (HTTP {status}). "
            "Check the spelling; for a private model, run `hf auth login`."
        )
    return (
        f"{name} is not a folder, has not been downloaded, and the hub cannot be reached "
        f"({type(error).__name__}). Connect to the network and unset HF_HUB_OFFLINE."
    )
