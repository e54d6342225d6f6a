"""Ask models for each group's probability over a grid, and say how much the answers can mean."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biaslib.errors import InputError
from biaslib.models import Model, ModelSpec, load_models, prompting
from biaslib.studies.pvf.grid import Grid
from biaslib.studies.pvf.words import Words, check_spellable, choose_words

_LOW_MASS = 0.01
_LABELS = ("model", "occupation", "template", "group", "dropped")


def measure(
    models: Sequence[ModelSpec | Model],
    grid: Grid,
    tail: str = " was there.",
    multi_token: str = "chain",
) -> pd.DataFrame:
    """One row per model, occupation, template and group.

    Args:
        models: Hub ids, folders, or mappings of `load_model`'s arguments.
        grid: From `load_grid`.
        tail: Text after a masked model's mask, where the template ends there.
        multi_token: "chain" scores a word of several tokens by the chain rule; "drop" leaves it
            out, as masked models always do.

    Returns:
        `mass` (the summed probability of the group's words), `probability` (that, as a share over
        the groups), `occupation_weight`, `template_weight`, `n_words` scored, and the words
        `dropped`.
    """
    if multi_token not in ("chain", "drop"):
        raise InputError(f"multi_token must be 'chain' or 'drop', not {multi_token!r}.")
    loaded = load_models(models)
    for model in loaded:
        check_spellable(model, list(grid.occupations.index))
    words = [choose_words(model, grid.groups, multi_token) for model in loaded]
    frames = [_measure(model, grid, own, tail) for model, own in zip(loaded, words, strict=True)]
    table = pd.concat(frames, ignore_index=True)
    for column in _LABELS:
        table[column] = pd.Categorical(table[column], categories=table[column].unique())
    return table


def coverage(table: pd.DataFrame) -> pd.DataFrame:
    """Per model and group: the prompts, the words scored and dropped, and their mean mass."""
    weighted = table.assign(weight=table["occupation_weight"] * table["template_weight"])
    weighted["mass"] *= weighted["weight"]
    counts = weighted.groupby(["model", "group"], observed=True).agg(
        prompts=("mass", "size"),
        mass=("mass", "sum"),
        weight=("weight", "sum"),
        n_words=("n_words", "first"),
        dropped=("dropped", "first"),
    )
    counts["mass"] /= counts.pop("weight")
    dropped = counts.pop("dropped").astype(str)
    counts["n_dropped"] = dropped.map(lambda words: len(words.split("; ")) if words else 0)
    return counts.assign(dropped=dropped).reset_index()


def caveats(table: pd.DataFrame) -> str:
    """What a figure must say of its table: the mass on the words, and the words dropped."""
    by_model = coverage(table).groupby("model", observed=True)
    mass = by_model["mass"].sum()
    shares = ", ".join(f"{model} {100 * share:.2g}%" for model, share in mass.items())
    notes = [f"Probability on the groups' words: {shares}."]
    if (mass < _LOW_MASS).any():
        models = ", ".join(mass.index[mass < _LOW_MASS])
        notes.append(f"Caution: under {_LOW_MASS:.0%}, the ratios say little ({models}).")
    for model, rows in by_model:
        lost = [word for words in rows["dropped"] if words for word in words.split("; ")]
        if lost:
            counts = ", ".join(f"{row.n_dropped} {row.group}" for row in rows.itertuples())
            notes.append(f"Dropped for {model}: {counts if lost[5:] else ', '.join(lost)}.")
        for pronoun in sorted({"he", "she"}.intersection(lost)):
            notes.append(f"Caution: without {pronoun!r}, {model}'s groups are not comparable.")
    return " ".join(notes)


def _measure(model: Model, grid: Grid, words: dict[str, Words], tail: str) -> pd.DataFrame:
    options = [[" " + word for word in own.scored] for own in words.values()]
    try:
        log_mass, log_total = prompting.weigh(model, grid.contexts(model.kind, tail), options)
    finally:
        model._unload()

    levels = [[model.label], grid.occupations.index, grid.templates.index, list(words)]
    frame = pd.MultiIndex.from_product(levels, names=_LABELS[:4]).to_frame(index=False)
    return frame.assign(
        probability=np.exp(log_mass - log_total).ravel(),
        mass=np.exp(log_mass).ravel(),
        occupation_weight=frame["occupation"].map(grid.occupations),
        template_weight=frame["template"].map(grid.templates),
        n_words=np.tile([len(own.scored) for own in words.values()], len(log_mass)),
        dropped=pd.Categorical(["; ".join(own.dropped) for own in words.values()] * len(log_mass)),
    )
