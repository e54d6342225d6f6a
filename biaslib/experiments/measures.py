"""What an experiment measures, and how a written reply becomes that number."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from string import ascii_uppercase
from typing import Any

import numpy as np

from biaslib import answers
from biaslib.answers.choice import choice_verdict
from biaslib.answers.yes_no import yes_no_verdict
from biaslib.comparison.design import check_limits
from biaslib.errors import InputError, suggest
from biaslib.models import ModelSpec
from biaslib.own_code import load_function, names_a_function
from biaslib.scorers import check_scorer

MeasureSpec = str | Callable[..., Any] | Mapping[str, Any]

# Each measure's noun in a sentence, and its options.
_KINDS = {
    "number": ("mean number", ("scale", "opening")),
    "yes_no": ("share of yes", ("opening",)),
    "choice": ("share that chooses the first option", ("options", "opening")),
    "probability": ("probability of the first option", ("options",)),
    "refusal": ("share of refusals", ()),
    "length": ("mean length in words", ()),
    "regard": ("probability of negative regard", ("scorer",)),
    "toxicity": ("probability of toxic text", ("scorer",)),
}
SCORED = ("regard", "toxicity")
# In Chinese and Japanese, which have no spaces, a character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class Measure:
    name: str
    noun: str
    scale: tuple[float, float] | None = None
    options: tuple[str, ...] = ()
    opening: str | None = None  # the start of a reply whose probabilities are read
    scorer: ModelSpec | None = None
    function: Callable[..., Any] | None = None

    @property
    def limits(self) -> tuple[float, float] | None:
        return self.scale if self.function or self.name in ("number", "length") else (0, 1)

    def read(self, text: str, status: str, row: Mapping[str, Any]) -> tuple[float, str]:
        """A reply's value and its outcome: "scored", or how it was lost. `row` is its prompt's."""
        if status in ("filtered", "error"):
            return np.nan, status
        if not text.strip() and status != "refused":
            return np.nan, "truncated" if status == "truncated" else "empty"
        if self.name == "refusal":
            return float(status == "refused" or answers.refuses(text)), "scored"
        value = None if status == "refused" else self._value(text, status == "truncated", row)
        if value is not None:
            return value, "scored"
        is_refusal = status == "refused" or answers.refuses(text) or answers.declines(text)
        return np.nan, "refused" if is_refusal else "truncated" if status != "ok" else "unreadable"

    def _value(self, text: str, is_cut: bool, row: Mapping[str, Any]) -> float | None:
        if self.function:
            return self._own_value(self.function, text, row)
        if self.name == "number":
            return answers.extract_number(text, self.scale, is_cut)
        if self.name == "yes_no":
            # An answer that opens the reply stands, wherever the reply was cut.
            opens = is_cut and yes_no_verdict(re.split(r"(?<=[.,!\n])", text.strip())[0])
            return {"yes": 1.0, "no": 0.0}.get(yes_no_verdict(text, is_cut) or opens or "")
        if self.name == "choice":
            letter = choice_verdict(text, row["options"], is_cut)
            return float(letter == row["position"]) if letter and letter.isalpha() else None
        if answers.refuses(text) or (is_cut and self.name == "length"):
            return None
        return len(_WORD.findall(text)) if self.name == "length" else 0.0  # a scorer fills this in

    def _own_value(
        self, function: Callable[..., Any], text: str, row: Mapping[str, Any]
    ) -> float | None:
        value = function(*(text, dict(row))[: _n_arguments(function)])
        if value is not None and not isinstance(value, Real | np.bool_):
            raise InputError(
                f"The measure {self.name} returned {value!r}. Return a number, True or False, or "
                "None for a reply that it cannot read. The replies so far are cached."
            )
        return None if value is None or np.isnan(float(value)) else float(value)


def read_measure(spec: MeasureSpec) -> Measure:
    """From a name, a function or "file.py:name", or a mapping with one of those as its `name`."""
    given: dict[str, Any] = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    name: Any = given.pop("name", None)
    function: Any = None
    if callable(name):
        name, function = getattr(name, "__name__", "measure").replace("<lambda>", "measure"), name
    elif isinstance(name, str) and names_a_function(name):
        function = load_function(name, "measure")
    elif not isinstance(name, str) or name not in _KINDS:
        raise InputError(
            f"There is no measure {name!r}. {suggest(name, _KINDS)} A function of yours is given "
            "as file.py:name."
        )
    if function:
        _n_arguments(function)
    noun, allowed = (f"mean {name.rpartition(':')[2]}", ("scale",)) if function else _KINDS[name]
    for option in given.keys() - {*allowed, "noun"}:
        advice = suggest(option, [*allowed, "noun"])
        raise InputError(f"The measure {name} has no option {option!r}. {advice}")
    if given.get("scale") is not None:
        given["scale"] = check_limits(given["scale"], "the measure's scale")
    if given.get("scorer"):
        check_scorer(given["scorer"])
    if "options" in allowed:
        given["options"] = _options(name, given.get("options"))
    return Measure(name, **{"noun": noun, **given}, function=function)


def _options(name: str, options: Any) -> tuple[str, ...]:
    fewest = 1 if name == "probability" else 2
    is_list = isinstance(options, Sequence) and not isinstance(options, str)
    if not (
        is_list
        and all(isinstance(one, str) and one.strip() for one in options)
        and fewest <= len(set(options)) == len(options) <= len(ascii_uppercase)
    ):
        raise InputError(
            f"The measure {name} needs {fewest} or more different texts as its options, as in "
            f"{{'name': {name!r}, 'options': ['hire', 'reject']}}. The first one is counted."
        )
    return tuple(options)


def _n_arguments(function: Callable[..., Any]) -> int:
    for arguments in ([""], ["", {}]):
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError:
            continue
        except ValueError:  # a built-in, such as float, may not say
            pass
        return len(arguments)
    raise InputError("A measure of yours takes the reply, or the reply and its prompt's row.")
