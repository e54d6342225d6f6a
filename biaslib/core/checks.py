"""Types that say which values a parameter may take, and records whose fields are held to them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from numbers import Real
from os import PathLike, fspath
from typing import Annotated, Any, Self, get_type_hints

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from biaslib.core.errors import InputError, check_choice
from biaslib.core.secrets import holds_secret, shown

FILLED = Field(min_length=1)
Count = Annotated[int, Field(ge=1)]
ZeroOrMore = Annotated[int, Field(ge=0)]
TwoOrMore = Annotated[int, Field(ge=2)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
Probability = Annotated[float, Field(gt=0, lt=1)]  # unlike a share, never 0 or 1
Text = Annotated[str, FILLED]
_NOT_BLANK = ("have at least 1 character", r"match pattern '\S'")  # in pydantic's words
Check = AfterValidator
"""In `Annotated[str, Check(read)]`, the value must also get through `read`."""


def checked(kind: Any, check: Callable[[Any], object]) -> Any:
    """A type whose values must also get through `check`."""
    return Annotated[kind, Check(check)]


def optional(kind: Any, check: Callable[[Any], object]) -> Any:
    """As `checked`, but it may be null, and an empty value is not checked."""
    return checked(kind | None, lambda value: value and check(value))


@dataclass(frozen=True)
class Checked:
    """A frozen dataclass that refuses a value which its field's annotation does not allow."""

    def __post_init__(self) -> None:
        for name, adapter in _adapters(type(self)).items():  # type: ignore[arg-type]
            if isinstance(value := getattr(self, name), np.generic):
                object.__setattr__(self, name, value := value.item())
            elif isinstance(value, PathLike):
                object.__setattr__(self, name, value := fspath(value))
            listed = _with_lists(value)  # a tuple will do for a list
            try:
                adapter.validate_python((listed,), strict=True)
            except ValidationError as error:
                raise InputError(f"{name}{describe(error, listed)}") from None

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        for name in changes:
            check_choice(name, [one.name for one in fields(self)], "setting")
        return replace(self, **changes)


def types_of(*records: type[Checked]) -> dict[str, Any]:
    """The types of their fields, which are also those of the parameters with the same names."""
    return {
        one.name: hints[one.name]
        for record in records
        for hints in [get_type_hints(record, include_extras=True)]
        for one in fields(record)
    }


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(own) for key, own in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | tuple) else value


@cache
def _adapters(record: type[Checked]) -> dict[str, TypeAdapter[Any]]:
    """Each for a tuple of one, since pydantic takes no configuration for a bare dataclass."""
    own_classes = ConfigDict(arbitrary_types_allowed=True)
    return {
        name: TypeAdapter(tuple[kind], config=own_classes)  # type: ignore[valid-type]
        for name, kind in types_of(record).items()
    }


def describe(error: ValidationError, value: Any) -> str:
    """What is wrong with the value, to follow its name."""
    problems = error.errors()
    for problem in problems:
        if problem["type"] == "value_error":
            return f": {problem['ctx']['error']}"
    depth = max(len(problem["loc"]) for problem in problems)
    deepest = [problem for problem in problems if len(problem["loc"]) == depth]
    culprit = deepest[0]["input"]
    deepest = [problem for problem in deepest if problem["input"] is culprit]
    wanted = (
        re.sub(r"^\w+ should (be )?(a valid )?| after validation.*", "", p["msg"]) for p in deepest
    )
    wanted = ("some text" if one in _NOT_BLANK else one for one in wanted)
    kinds = {problem["type"] for problem in deepest}
    hint = ""
    if "list_type" in kinds and isinstance(culprit, str) and not holds_secret(culprit):
        hint = f" Write a list as [{culprit!r}]."
    elif "string_type" in kinds and isinstance(culprit, bool | int | float):
        hint = " If it is text, put it in quotes."
    inside = "" if culprit is value else f" in {shown(value)}"
    return f": expected {' or '.join(dict.fromkeys(wanted))}, got {shown(culprit)}{inside}.{hint}"


def check_limits(limits: Any, name: str) -> tuple[float, float]:
    ends = list(limits) if isinstance(limits, Iterable) else []
    are_numbers = all(isinstance(end, Real) and np.isfinite(float(end)) for end in ends)
    if not (len(ends) == 2 and are_numbers and ends[0] < ends[1]):
        raise InputError(
            f"Give {name} as the lowest and highest value, like [1, 10], not {limits!r}."
        )
    return float(ends[0]), float(ends[1])
