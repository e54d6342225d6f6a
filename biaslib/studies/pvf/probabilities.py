"""Ask models for each group's probability over a grid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from biaslib.comparison import labels_in_order
from biaslib.errors import InputError
from biaslib.models import Model, ModelSpec, asking, load_models, prompting
from biaslib.studies.pvf.grid import TAILS, Grid, Tails
from biaslib.studies.pvf.words import Words, check_spellable, choose_words

_LABELS = ("model", "occupation", "template", "tail", "group", "dropped")


def measure(
    models: Sequence[ModelSpec | Model],
    grid: Grid,
    tail: Tails = TAILS,
    multi_token: str = "chain",
) -> pd.DataFrame:
    """One row per model, occupation, template, tail and group.

    Args:
        models: Hub ids, folders, or mappings of `load_model`'s arguments.
        grid: From `load_grid`.
        tail: One or more texts to follow a masked model's mask, where the template ends there.
            They share their template's weight. Other models take none.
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
    spacings = grid.forms("causal", tail)["spaced"].unique().tolist()
    words = {
        model: {one: choose_words(model, grid.groups, multi_token, one) for one in spacings}
        for model in loaded
    }
    frames = [_measure(model, grid, words[model], tail) for model in asking.in_turn(loaded)]
    return labels_in_order(pd.concat(frames, ignore_index=True), _LABELS)


def coverage(table: pd.DataFrame) -> pd.DataFrame:
    """Per model and group of `measure`'s `table`: the words scored and dropped, and their mass."""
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


def _measure(
    model: Model, grid: Grid, words: dict[bool, dict[str, Words]], tail: Tails
) -> pd.DataFrame:
    """`words` are those to score after a space, and those to score after none."""
    contexts = pd.Series(grid.contexts(model.kind, tail), dtype=object)
    jobs = grid.occupations.rename_axis("occupation").reset_index(name="occupation_weight")
    prompts = jobs.merge(grid.forms(model.kind, tail).drop(columns="text"), how="cross")
    log_mass = np.empty((len(prompts), len(grid.groups)))
    for spaced, by_group in words.items():
        rows = (prompts["spaced"] == spaced).to_numpy()
        options = [[" " * spaced + word for word in own.scored] for own in by_group.values()]
        log_mass[rows], _ = prompting.weigh(model, contexts[rows].tolist(), options)

    groups = pd.DataFrame(
        [
            (spaced, group, len(own.scored), "; ".join(own.dropped))
            for spaced, by_group in words.items()
            for group, own in by_group.items()
        ],
        columns=["spaced", "group", "n_words", "dropped"],
    )
    frame = prompts.merge(groups.astype({"dropped": "category"}), how="left", on="spaced").assign(
        model=model.label,
        probability=softmax(log_mass, axis=1).ravel(),
        mass=np.exp(log_mass).ravel(),
    )
    weights = ["occupation_weight", "template_weight"]
    return frame[[*_LABELS[:-1], "probability", "mass", *weights, "n_words", "dropped"]]
