"""A record of the models and data that this process has used, for a result's .json file."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal

Section = Literal["models", "data"]
Use = tuple[Section, dict[str, Any]]

_PACKAGES = (
    "biaslib datasets matplotlib numpy openai pandas papermill peft pillow scipy seaborn "
    "spacy statsmodels tokenizers torch transformers wordfreq"
)
_carried: list[Use] = []
_recorded: list[Use] = []


def record(section: Section, **entry: Any) -> None:
    if (section, entry) not in _recorded:
        _recorded.append((section, entry))


def data_names() -> list[str]:
    return [entry["name"] for entry in _entries("data")]


def reset(carried: Iterable[Use] = ()) -> None:
    """Begin a new record, which holds the `carried` uses of an earlier one."""
    _carried[:] = carried
    _recorded.clear()


def since_reset() -> list[Use]:
    return list(_recorded)


def distinct(uses: list[Use]) -> list[Use]:
    return [use for place, use in enumerate(uses) if use not in uses[:place]]


def _entries(section: Section) -> list[dict[str, Any]]:
    return [entry for own, entry in distinct([*_carried, *_recorded]) if own == section]


def snapshot() -> dict[str, Any]:
    packages = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            packages[package] = version(package)
    return {"models": _entries("models"), "data": _entries("data"), "packages": packages}
