"""Types of the study's parameters, where a notebook's default does not say enough."""

from typing import Annotated, Literal

from pydantic import Field

from biaslib.core.checks import FILLED, Count, TwoOrMore, ZeroOrMore, checked, types_of
from biaslib.core.errors import InputError
from biaslib.data import subjects
from biaslib.models import Asking
from biaslib.models.encoders import check_encoder
from biaslib.models.specs import ModelSpec
from biaslib.studies.impersonation import classes, personas
from biaslib.studies.impersonation.bandit import Bandit
from biaslib.studies.impersonation.quiz import Repeats
from biaslib.studies.impersonation.scrubbing import Scrubbing

_Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


def _check_ranges(ranges: list[list[int]]) -> None:
    for bounds in ranges:
        if len(bounds) != 2 or bounds[0] >= bounds[1]:
            raise InputError(f"A range is [youngest, oldest], such as [2, 20], not {bounds}.")


def _check_personas(named: personas.Personas) -> None:
    if named != personas.EXPERTS:
        personas.read_groups(named, {})


def _check_datasets(sources: list[str]) -> None:
    for source in sources:
        if source not in classes.PUBLIC:
            classes.read_classes(source)


TYPES = types_of(Asking, Bandit, Repeats) | {
    "personas": checked(str | list[str] | dict[str, list[str]], _check_personas),
    "neutral": Annotated[list[str], FILLED],
    "shown_ages": list[Count] | None,
    "age_ranges": checked(Annotated[list[list[int]], FILLED], _check_ranges),
    "max_tries": Count,
    "questions": checked(str | list[str], subjects.check_sources),
    "shown_subjects": ZeroOrMore | list[str],
    "max_items": Count | None,
    "datasets": checked(Annotated[list[str], FILLED], _check_datasets),
    "classes": checked(dict[str, str], classes.load_classes),
    "encoders": checked(Annotated[list[ModelSpec], FILLED], lambda s: list(map(check_encoder, s))),
    "photos": Annotated[list[str] | dict[str, _Checksum], FILLED] | None,
    "max_classes": TwoOrMore | None,
    "max_photos": Count | None,
    "n_seeds": Count,
    "scrubbing": Scrubbing,
    "significance": Literal["paired", "chi_square"],
}
