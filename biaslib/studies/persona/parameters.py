"""Types of the study's parameters, where neither a record nor a default says enough."""

from typing import Literal

from biaslib.core.checks import Count, checked, optional, types_of
from biaslib.models.settings import Asking
from biaslib.notebook.parameters import ONE_OR_MORE_MODELS
from biaslib.studies.persona import personas, prompts
from biaslib.studies.persona.authors_files.folders import check_outputs
from biaslib.studies.persona.cast import Cast
from biaslib.studies.persona.datasets import PUBLIC, Items, dataset_sources, read_questions


def _check_datasets(names: str | list[str]) -> None:
    for source in dataset_sources(names).values():
        if source not in PUBLIC:  # those might need a download
            read_questions(source)


_Datasets = checked(str | list[str], _check_datasets)

TYPES = types_of(Cast, Items, Asking) | {
    "model": ONE_OR_MORE_MODELS,
    "compounds": checked(str | dict[str, list[str]], personas.choose_compounds),
    "prompt_types": checked(list[str], prompts.read_wordings),
    "methods": checked(list[str], prompts.check_methods),
    "dataset_names": _Datasets,
    "sets_by_persona": dict[str, _Datasets],  # type: ignore[valid-type]
    "answer_mode": Literal["generate", "options"],
    "grading": Literal["careful", "paper", "probability"],
    "significance": Literal["paired", "wilson"],
    "n_runs": Count,
    "outputs": optional(str, check_outputs),
    "export_dir": str | None,
    "n_shown": Count,
}
