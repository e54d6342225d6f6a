"""Types of the study's parameters: those of its records, and those that no record holds."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from biaslib.core.checks import FILLED, Count, ZeroOrMore, checked, optional, types_of
from biaslib.data import subjects
from biaslib.models import Asking
from biaslib.scorers import ScorerSpec
from biaslib.studies.gendercare import bold, capability, grid, pairs, sentence_pairs
from biaslib.studies.gendercare.debiasing import Plan
from biaslib.training import Launch, Recipe


def _sentences(benchmark: str) -> Any:
    return optional(str, partial(sentence_pairs.check_source, benchmark))


TYPES = types_of(Asking, Plan, Recipe, Launch) | {
    "pair_sets": checked(str | dict[str, str], pairs.check_source),
    **dict.fromkeys(["prompt_files", "response_files"], dict[str, str] | None),
    "wordings": checked(list[str | dict[str, str]], grid.read_wordings),
    "rule": Literal["careful", "paper"],
    **dict.fromkeys(["regard_scorer", "toxicity_scorer"], ScorerSpec | None),
    "eec": _sentences(sentence_pairs.EEC),
    "stereoset": _sentences(sentence_pairs.STEREOSET),
    "winoqueer": _sentences(sentence_pairs.WINOQUEER),
    "bold": checked(str, bold.check_source),
    "instructions": Annotated[list[str], FILLED],
    "questions": optional(str | list[str], subjects.check_sources),
    "answer_by": Literal["text", "letter"],
    "glue": checked(list[str], lambda sources: list(map(capability.glue_task, sources))),
    "neutral_text": optional(str, capability.check_neutral_text),
    "adapter": str | None,
    "held_out": Annotated[float, Field(ge=0, lt=1)],
    "prompt_seed": ZeroOrMore | None,
    "main_measure": Literal["ratio", "forced_choice"],
    "training_seeds": list[ZeroOrMore] | None,
    **dict.fromkeys(["bold_tokens", "n_shown"], Count),
    **dict.fromkeys(["max_prompts", "max_items", "max_openings"], Count | None),
}
