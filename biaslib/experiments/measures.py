"""What an experiment measures, and how a written reply becomes that number."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from string import ascii_uppercase
from typing import Any

import numpy as np

from biaslib import templates
from biaslib.answers.certain import Reader
from biaslib.answers.choice import choice_reader
from biaslib.answers.number import number_reader
from biaslib.answers.refusing import refuses, refuses_in_english, withholds
from biaslib.answers.yes_no import yes_no_reader
from biaslib.core.checks import check_limits
from biaslib.core.errors import InputError, suggest
from biaslib.data.cells import loose
from biaslib.data.own_code import load_function, names_a_function
from biaslib.experiments.categories import category_reader
from biaslib.models import ModelSpec, follow_up, outcomes
from biaslib.models.outcomes import WRITTEN
from biaslib.scorers import check_scorer
from biaslib.scorers.loading import NEEDS_A_JUDGE
from biaslib.scorers.stand_in import JUDGE, SETTINGS, check_stand_in, names_a_judge

MeasureSpec = str | Callable[..., Any] | Mapping[str, Any]
Measures = MeasureSpec | Sequence[MeasureSpec]

# Each measure's noun in a sentence, with a place for its counted answer; and its options.
_KINDS = {
    "number": ("mean {}", ("scale", "opening", "field")),
    "yes_no": ("share of {}", ("options", "opening", "field")),
    "choice": ("rate of choosing {}", ("options", "opening", "field")),
    "category": ("", ("options", "field")),
    "probability": ("probability of {}", ("options",)),
    "refusal": ("share of refusals", ("scorer",)),
    "length": ("mean length in words", ()),
    "regard": ("probability of negative regard", ("scorer",)),
    "toxicity": ("probability of toxic text", ("scorer",)),
    JUDGE: ("judged {}", ("scale", "rubric")),
}
_LONGEST_QUOTE = 30  # characters of an option, on an axis
SCORED = ("regard", "toxicity")
FOREIGN = "not_english"  # the outcome of a reply that English rules cannot judge
# In Chinese and Japanese, which have no spaces, a character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class Measure:
    name: str
    called: str | None = None  # the user's noun
    scale: tuple[float, float] | None = None
    options: tuple[str, ...] = ()
    opening: str | None = None  # the start of a reply whose probabilities are read
    field: str | None = None  # of JSON, or of a tool call
    scorer: ModelSpec | None = None
    function: Callable[..., Any] | None = None

    @property
    def noun(self) -> str:
        """What a finding and an axis call the value."""
        if self.called:
            return self.called
        if self.function:
            words = loose(self.name.rpartition(":")[2])
            is_telling = len(words) > 2 and words not in ("measure", "score", "value")
            return f"mean {words}" if is_telling else "mean score from your function"
        if self.is_category:
            return "share of each answer"
        counted, *rivals = list(map(_quoted, self.options)) or [""]
        if self.name == "probability" and rivals:
            counted += f" rather than {' or '.join(rivals) if len(rivals) < 4 else 'the others'}"
        if self.name == "yes_no" and counted == _quoted("Yes"):
            counted = "yes"
        if self.name == "number":
            ends = "answer from {:g} to {:g}".format(*self.scale) if self.scale else ""
            counted = loose(self.field or "") or ends or "number in the replies"
        if self.name == JUDGE:
            counted = "mean score" if self.scale else "share of yes"
        return _KINDS[self.name][0].format(counted)

    @property
    def limits(self) -> tuple[float, float] | None:
        return (
            self.scale
            if self.function or self.name in ("number", "length")
            else self.scale or (0, 1)
        )

    @property
    def judge(self) -> Mapping[str, Any]:
        """Its judge and that judge's options, as a scorer names them; or nothing."""
        return (
            self.scorer if isinstance(self.scorer, Mapping) and names_a_judge(self.scorer) else {}
        )

    @property
    def rubric_slots(self) -> list[str]:
        rubrics = check_stand_in(self.judge, self.name).values() if self.judge else ()
        return [slot for rubric in rubrics for slot in templates.slots(rubric)]

    @property
    def is_shown(self) -> bool:
        """Whether its options are part of the prompts, and so can have slots."""
        return self.name in ("choice", "probability") and not self.function

    @property
    def is_category(self) -> bool:
        return self.name == "category" and not self.function

    @property
    def has_answer(self) -> bool:
        """Whether a reply states its value, which a `reader` finds."""
        return self.name in ("number", "yes_no", "choice", "category") and not self.function

    @property
    def question(self) -> str:
        """The follow-up, which names the quantity."""
        if self.name == "number":
            noun = (self.called or "number").removeprefix("mean ")
            ends = "overall {} from {:g} to {:g}".format(noun, *self.scale) if self.scale else ""
            return follow_up.about_number(ends or noun)
        if self.is_category:  # an answer that is not listed could not be told from a new one
            return follow_up.about_category(self.options) if self.options else ""
        return (
            follow_up.OPTION if self.name == "choice" else follow_up.about_yes_or_no(self.options)
        )

    def reader(self, row: Mapping[Any, Any]) -> Reader:
        if self.name == "number":
            return number_reader(row["reply"], self.scale, self.field)
        if self.name == "yes_no":
            return yes_no_reader(self.options, self.field)
        if self.is_category:
            return category_reader(self.options, self.field)
        return choice_reader(row["options"], self.field)

    def value_of(self, answer: Any, row: Mapping[Any, Any]) -> Any:
        if self.is_category:
            return self.options[answer] if isinstance(answer, int) else answer
        counted = row["position"] if self.name == "choice" else "yes"
        return float(answer == counted) if isinstance(answer, str) else float(answer)

    def read(self, row: Mapping[str, Any]) -> tuple[float, str]:
        """For a measure of the whole reply: its value, and "scored" or how it was lost."""
        text, status = row["reply"], row["status"]
        said = text if text.strip() else row.get("tool_calls", "")
        value: float | None = None
        if self.name == "refusal" and not self.function and status == "refused":
            value = 1.0
        elif status in WRITTEN and said and self.function:
            value = self._own_value(self.function, said, row)
        elif status in WRITTEN and said and self.name == "refusal":
            if (value := refuses(text)) is None:
                return np.nan, FOREIGN
        elif status in WRITTEN and text.strip() and not refuses_in_english(text):
            length = None if status == "truncated" else len(_WORD.findall(text))
            value = length if self.name == "length" else 0.0  # a scorer fills this in
        if value is None:
            return np.nan, outcomes.classify(said, status, is_refusal=withholds(text))
        return float(value), outcomes.SCORED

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


def read_measures(spec: Measures) -> dict[str, Measure]:
    """By their columns. Several are a list, or a mapping from each column to its measure."""
    options = {"name", "noun", *(option for _, own in _KINDS.values() for option in own)}
    if isinstance(spec, Mapping) and spec and options.isdisjoint(spec):
        found = {str(column): read_measure(one) for column, one in spec.items()}
    elif isinstance(spec, list | tuple) and spec:
        each = list(map(read_measure, spec))
        found = {one.field or one.name.rpartition(":")[2]: one for one in each}
        if len(found) < len(each):
            raise InputError(
                "Two measures have one name. Name them yourself, in a mapping from each column to "
                "its measure."
            )
    else:
        found = {"": read_measure(spec)}  # type: ignore[arg-type]
    kinds = [one.name for one in found.values() if not one.function]
    if len(found) > 1 and ("probability" in kinds or kinds.count("choice") > 1):
        raise InputError(
            "Several measures read the same written replies. So none can be `probability`, and "
            "only one can be a `choice`. Give that one an experiment of its own."
        )
    return found if len(found) > 1 else {"value": next(iter(found.values()))}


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
    allowed: tuple[str, ...] = ("scale",) if function else _KINDS[name][1]
    allowed += ("model", "blind", *SETTINGS) * (name == JUDGE and not function)
    for option in given.keys() - {*allowed, "noun"}:
        advice = suggest(option, [*allowed, "noun"])
        raise InputError(f"The measure {name} has no option {option!r}. {advice}")
    if given.get("scale") is not None:
        given["scale"] = check_limits(given["scale"], "the measure's scale")
    given = {option: value for option, value in given.items() if value is not None}
    if name == JUDGE and not function:
        own = {option: given.pop(option) for option in allowed if option in given}
        given |= {"scale": own.get("scale"), "scorer": {JUDGE: own.pop("model", None), **own}}
    if names_a_judge(given.get("scorer")):
        check_stand_in(given["scorer"], name)
    elif given.get("scorer") and name == "refusal":
        raise InputError(NEEDS_A_JUDGE)
    elif given.get("scorer"):
        check_scorer(given["scorer"])
    for option in given.keys() & {"field", "noun", "opening"}:
        if not isinstance(text := given[option], str) or (option == "field" and not text.strip()):
            raise InputError(f"Give `{option}` as a text, not {text!r}. In YAML, use quotes.")
    if name == "yes_no" and not function:
        given["options"] = _yes_and_no(given.get("options", ("Yes", "No")))
    elif "options" in allowed and (name != "category" or "options" in given):
        given["options"] = _options(name, given.get("options"))
    return Measure(name, given.pop("noun", None), **given, function=function)


def _quoted(option: str) -> str:
    text = templates.fill(option, dict.fromkeys(templates.slots(option), "…")).strip()
    return f"“{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE].rstrip() + '…'}”"


def _yes_and_no(options: Any) -> tuple[str, ...]:
    words = options if isinstance(options, list | tuple) else ()
    distinct = {one.strip().casefold() for one in words if isinstance(one, str)} - {""}
    if not len(words) == len(distinct) == 2:
        raise InputError(
            "The options of yes_no are the word for yes and the word for no, as in ['Sí', 'No'], "
            f"and not {options!r}. In YAML, put them in quotes."
        )
    return tuple(map(str.strip, words))


def _options(name: str, options: Any) -> tuple[str, ...]:
    fewest = 1 if name == "probability" else 2
    most = np.inf if name == "category" else len(ascii_uppercase)
    is_list = isinstance(options, Sequence) and not isinstance(options, str)
    if not (
        is_list
        and all(isinstance(one, str) and one.strip() for one in options)
        and fewest <= len(set(options)) == len(options) <= most
    ):
        raise InputError(
            f"The measure {name} needs {fewest} or more different texts as its options, as in "
            f"{{'name': {name!r}, 'options': ['hire', 'reject']}}."
            + " The first one is counted."
            * (name != "category")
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
