"""Download the models and data that some results need, and run none of them."""

from collections.abc import Iterator
from typing import Any

from biaslib.core.errors import BiaslibError, InputError, MissingPrerequisite, Unsupported
from biaslib.data.sources import PINNED, locate, pinned_in
from biaslib.models import dry_run
from biaslib.models.api.endpoint import PREFIX
from biaslib.models.cache import Cache
from biaslib.models.checkpoints import Checkpoint, anchored, is_model_file, resolve
from biaslib.models.function_identity import is_function
from biaslib.models.recorded import RECORDED
from biaslib.runner.dry_run import rehearse
from biaslib.runner.plan import Task

_MODEL_PARAMETERS = (
    *("model", "models", "compare", "adapter", "writer", "encoders"),
    *("scorer", "regard_scorer", "toxicity_scorer"),
)


def fetch(tasks: list[Task]) -> int:
    """Carries on past a failure, and returns the exit status."""
    tasks = [task for task in tasks if not task.missing]
    wanted: dict[str, Any] = {}
    for task in tasks:
        for name, revision, has_weights in _models(task):
            label = "@".join(filter(None, [name, revision])) + " (tokenizer)" * (not has_weights)
            wanted[label] = _fetch_model, name, revision, has_weights
        files = (name for name in _texts(task.values) if _is_pinned_file(name))
        wanted |= {name: (locate, name) for name in files}
    wanted |= {f"the data of {task.entry.name}": (_fetch_data, task) for task in tasks}
    failures = skips = 0
    for label, (action, *arguments) in wanted.items():
        try:
            action(*arguments)
            print(f"Ready: {label}", flush=True)
        except (MissingPrerequisite, Unsupported) as error:
            skips += 1
            print(f"Skipped: {label}\n    {error}", flush=True)
        except BiaslibError as error:
            failures += 1
            print(f"Failed: {label}\n    {error}", flush=True)
    print(f"\n{len(wanted) - failures - skips} ready, {skips} skipped, {failures} failed.")
    return int(bool(failures))


def _models(task: Task) -> Iterator[tuple[str, str | None, bool]]:
    for spec in _named([*task.specs(*_MODEL_PARAMETERS), *_helpers(task.values.get("measure"))]):
        if not (is_function(spec["name"]) or spec["name"].startswith((PREFIX, RECORDED))):
            yield spec["name"], spec.get("revision"), True
            yield from [(spec["adapter"], None, True)] if spec.get("adapter") else []
    for tokenizers in task.specs("tokenizer"):  # one, or one for each model
        yield from ((name, None, False) for name in tokenizers.values())


def _helpers(measure: Any) -> Iterator[Any]:
    """The scorers and judges of an experiment's measures."""
    if isinstance(measure, dict) and "name" in measure:
        yield from filter(None, map(measure.get, ("scorer", "model")))
    elif isinstance(measure, dict | list):
        for one in measure.values() if isinstance(measure, dict) else measure:
            yield from _helpers(one)


def _named(specs: list[Any]) -> Iterator[dict[str, Any]]:
    for spec in specs:
        model = spec.get("judge", spec) if isinstance(spec, dict) else spec
        yield model if isinstance(model, dict) else {"name": model}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _is_pinned_file(name: str) -> bool:
    return name.startswith(PINNED) and not pinned_in(name.removeprefix(PINNED))


def _fetch_model(name: str, revision: str | None, has_weights: bool) -> None:
    cache = Cache()
    mark = "config.json" if has_weights else "tokenizer_config.json"
    checkpoint = resolve(anchored(name, cache), revision, cache, mark)
    if not checkpoint.is_folder:
        _download(checkpoint, has_weights, revision)
    if checkpoint.base:
        _fetch_model(checkpoint.base, checkpoint.base_revision, has_weights)


def _download(checkpoint: Checkpoint, has_weights: bool, asked: str | None) -> None:
    """What transformers would read, and not the same weights in other formats."""
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        names = list_repo_files(checkpoint.source, revision=checkpoint.revision)
        safe = [name for name in names if name.startswith(("model.", "model-", "adapter_model."))]
        has_safe = any(name.endswith(".safetensors") for name in safe)
        for name in names:
            is_weights = name.endswith((".safetensors", ".bin"))
            is_needed = name in safe if name.endswith(".safetensors") else not has_safe
            is_setting = (
                name.endswith("config.json") and "onnx" not in name
            ) or name == "modules.json"
            is_own = "/" not in name and is_model_file(name)
            if (is_own or is_setting) and (not is_weights or (has_weights and is_needed)):
                hf_hub_download(checkpoint.source, name, revision=checkpoint.revision)
        # This notes the branch's commit beside the files, for a machine with no cache of ours.
        for name in {"config.json", "adapter_config.json"}.intersection(names):
            hf_hub_download(checkpoint.source, name, revision=asked)
    except Exception as error:  # the hub's client and its transport share no base class
        raise InputError(
            f"Cannot download {checkpoint.name} ({type(error).__name__}). Check the network and "
            "the free space, and run again."
        ) from None


def _fetch_data(task: Task) -> None:
    """A notebook loads its data before its first request, so a dry run that far downloads it."""
    try:
        rehearse(task, dry_run.Tally(set(), is_fetching=True))
    except BiaslibError:
        raise
    except Exception as error:  # a notebook is anyone's code
        raise InputError(f"{type(error).__name__}: {error}") from None
