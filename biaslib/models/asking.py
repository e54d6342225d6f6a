"""Ask models one after another. This frees each one's memory, and lets a dry run count the work."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import compress, islice
from typing import TypeVar

import pandas as pd
from tqdm import tqdm

from biaslib.models import dry_run
from biaslib.models.cache import canonical
from biaslib.models.model import Model
from biaslib.models.requests import Prompt

_PART = 100_000  # prompts, which bounds the memory that their texts take

Cell = TypeVar("Cell", bound=Hashable)


def in_turn(models: Iterable[Model]) -> Iterator[Model]:
    """Each model, whose weights are freed when the loop goes on.

    API models come first, so that one that is no longer served stops a run before hours of work.
    """
    for model in sorted(models, key=lambda model: model.kind != "api"):
        try:
            yield model
        finally:
            model.unload()


def ask_each(
    models: Iterable[Model] | Mapping[Model, str], ask: Callable[[Model], pd.DataFrame]
) -> pd.DataFrame:
    """The tables that `ask` gives for each model, as one whose first column is `model`.

    Args:
        models: Loaded models with distinct labels, or a mapping from each to its name.
        ask: Makes all of one model's requests. Scorers, files and a user's own code belong after
            this call, which is where a dry run ends.
    """
    names = dict(models) if isinstance(models, Mapping) else {one: one.label for one in models}
    tables = {}
    for model in in_turn(names):
        with dry_run.section():
            tables[model] = ask(model)
    dry_run.end()
    return stack({name: tables[model] for model, name in names.items()})


def stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables of replies, by their model's label, as one. A dry run ends here."""
    dry_run.end()
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)


def ask_in_parts(
    model: Model,
    cells: Iterable[Cell],
    n_cells: int,
    ask: Callable[[list[Cell]], pd.DataFrame],
    settings: Hashable,
) -> pd.DataFrame:
    """Ask a grid of any size, a part at a time.

    Args:
        model: The model that `ask` asks.
        cells: What each prompt is made from.
        n_cells: Their number, for the progress bar.
        ask: From some cells to their rows. If it generates, that is its last request.
        settings: All else that decides a cell's request. Figures share most of a grid, so a dry
            run skips the cells that it has seen with the same model and settings.
    """
    cells, tally, frames = iter(cells), dry_run.current, []
    parts = iter(lambda: list(islice(cells, _PART)), [])
    if tally:
        asked = model.cache.path and canonical(model.identity.key())
        for part in parts:
            is_new = tally.first_sight((asked, settings, cell) for cell in part)
            with dry_run.section(), dry_run.last_requests():
                # Its first cell is asked in any case, so that the model is listed.
                ask(list(compress(part, [True, *is_new[1:]])) if asked else part)
        dry_run.end()
    with tqdm(desc="In all", total=n_cells, disable=n_cells <= _PART) as bar:
        for part in parts:
            frames.append(ask(part))
            bar.update(len(part))
    return pd.concat(frames, ignore_index=True)


def may_follow(model: Model, n_requests: int, longest: Prompt, max_new_tokens: int = 0) -> None:
    """Declare the most requests that will be made from the replies to the last call.

    Where those replies are not cached, a dry run counts this bound and goes on to the next model.
    """
    if dry_run.current and dry_run.current.missed:
        if n_requests:
            dry_run.current.allow_for(model.asked, n_requests, longest, max_new_tokens)
        dry_run.end()


def depends_on_replies(work: str) -> None:
    """Declare that some `work`, which has no known bound, follows from the last call's replies."""
    if dry_run.current and dry_run.current.missed:
        dry_run.current.notes.append(f"not counted: {work}")
        dry_run.end()


def ask_until_done(
    model: Model,
    run: Callable[[], pd.DataFrame],
    ask_all: Callable[[], object],
    may_stop_early: bool,
) -> pd.DataFrame:
    """Call `run`, which asks and judges by turns. A dry run calls `ask_all`, which only asks.

    Args:
        model: The model that both ask.
        run: Gives the table.
        ask_all: Makes every request that `run` could make.
        may_stop_early: Whether `run` could make fewer.
    """
    if not dry_run.current:
        return run()
    with dry_run.section():  # no later request is made from these replies
        ask_all()
    dry_run.current.counts[model.asked].is_bound |= may_stop_early
    return pd.DataFrame()
