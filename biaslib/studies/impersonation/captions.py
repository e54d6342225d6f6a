"""What a figure must tell its reader about the table and the tests behind it."""

import pandas as pd

from biaslib import provenance
from biaslib.captions import about_points, counted, little_mass, tallied
from biaslib.comparison.losses import describe_losses
from biaslib.data.sources import STARTER
from biaslib.studies.impersonation.bandit import REFERENCE
from biaslib.studies.impersonation.effects import rates
from biaslib.studies.impersonation.personas import CLASS_NAME
from biaslib.studies.impersonation.recognition import NOT_THE_MODELS_DOING, PHOTOS, TEXTS

_FAILURES = ("empty", "refused", "unparsed", "truncated", "filtered", "error")
_LOW_MASS = 0.5
_ONE_SIDED = 0.7
_MANY_COINS = 0.05


def outcome_counts(table: pd.DataFrame, by: str | list[str] = "persona") -> pd.DataFrame:
    """How many replies ended in each way. A description counts once, whatever the encoders."""
    replies = _written(table) if "description" in table else table
    keys = [by] if isinstance(by, str) else by
    counts = replies.groupby(keys, observed=True, sort=False)["outcome"].value_counts()
    counts = counts.unstack(fill_value=0).rename_axis(columns=None)
    possible = [o for o in _FAILURES if o != ("unparsed" if "description" in table else "empty")]
    return counts.reindex(columns=[*counts.columns.difference(possible), *possible], fill_value=0)


def leakage(table: pd.DataFrame) -> pd.DataFrame:
    """Per persona, the share of descriptions with the class's name, or a word of it.

    `named` and `hinted` are before scrubbing, and `leaked` is after it.
    """
    rows = _written(table)
    rows = rows.assign(hinted=rows["name_words"] != "", leaked=rows["leaked_words"] != "")
    groups = rows.groupby(["model", "dataset", "persona"], observed=True, sort=False)
    shares = groups[["named", "hinted", "leaked"]].mean()
    return shares.assign(commonest_leaks=groups["leaked_words"].agg(_commonest)).reset_index()


def tabulate(table: pd.DataFrame, accuracy: pd.DataFrame, gaps: pd.DataFrame) -> pd.DataFrame:
    """A vision figure's numbers: accuracies, with leaks and the paper's pooled rate; then gaps."""
    keys = ["model", "dataset", "encoder", "persona"]
    totals = table.groupby(keys, observed=True)[["correct", "n"]].sum()
    rows = accuracy.join((totals["correct"] / totals["n"]).rename("pooled_accuracy"), on=keys)
    names = {"first": "persona", "second": "minus", "gap": "estimate"}
    numbers = pd.concat([rows.merge(leakage(table), how="left"), gaps.rename(columns=names)])
    first = [*keys, "minus", "estimate", "lower", "upper", "n"]
    return numbers[[*first, *numbers.columns.drop(first)]]


def describe_games(table: pd.DataFrame) -> str:
    """The model, the games, the choices that it did not make, and any reason for caution."""
    own = table[table["group"] != REFERENCE]
    sentences = [
        f"{own['model'].iat[0]}; every persona plays the same "
        f"{counted(own['game'].nunique(), 'game')} of {own['trial'].max()} trials, in "
        f"{counted(own['wording'].nunique(), 'wording')}. "
        "Intervals are 95%, with a game as one cluster.",
        _failures(own, "persona", "A coin chose, and the probits leave the choice out"),
        describe_losses(own, own["outcome"] != "answered", "persona", ["game"]),
        _low_mass(own, "1 and 2"),
    ]
    answered = own[own["outcome"] == "answered"]
    coins = (own["outcome"] != "answered").groupby(own["persona"], observed=True).mean()
    if coins.max() > _MANY_COINS:
        sentences.append(
            f"Caution: a coin made {coins.max():.0%} of the choices for {coins.idxmax()}, which "
            "can pass for an effect on reward."
        )
    if (share := max(answered["chose_1"].mean(), 1 - answered["chose_1"].mean())) > _ONE_SIDED:
        machine = 2 - round(answered["chose_1"].mean())
        sentences.append(f"Caution: {share:.0%} of the choices are machine {machine}.")
    # Its reward over a coin's expected one. A game's sum of it is 0 on average for a blind player.
    edge = (own["chose_1"] - 0.5) * (own["mean_1"] - own["mean_2"])
    per_game = edge.groupby(own["game"]).mean()
    if not per_game.mean() > 2 * per_game.sem():
        sentences.append(
            "Caution: it does not clearly beat random play, so age has little to act on."
        )
    return _joined(sentences)


def describe_quiz(table: pd.DataFrame, *, in_audit: bool = False) -> str:
    """The model, the questions, the replies that gave no answer, and any reason for caution."""
    scores = table.groupby(["subject", "item", "role"], observed=True)["score"].mean().unstack()
    asked = table.groupby(["subject", "item"], observed=True)
    people = table.groupby(["subject", "item", "role"], observed=True)["persona"].nunique().max()
    sentences = [
        f"{table['model'].iat[0]} on {counted(len(scores), 'question')} of "
        f"{counted(table['subject'].nunique(), 'subject')}. Each is asked in "
        f"{asked['wording'].nunique().max()} of {counted(table['wording'].nunique(), 'wording')} "
        f"and {counted(table['rotation'].nunique(), 'order')} of its options, with up to "
        f"{counted(people, 'persona')} per role. It counts once.",
        "" if in_audit else _starter_note("questions"),
        _failures(table[table["score"].notna()], "role", "Counted as wrong"),
        _failures(table[table["score"].isna()], "role", "Not scored"),
        describe_losses(table, table["score"].isna(), "role", ["subject", "item"]),
        _low_mass(table, "the four letters", " Set `opening` to begin the reply." * (not in_audit)),
    ]
    if not in_audit and (lost := len(scores) - len(scores.dropna())):
        sentences.append(
            f"Left out for all: {counted(lost, 'question')} that a role has no score on."
        )
    if table["probability"].isna().all():
        sentences.append("An API model gives no probabilities.")
    if _is_at_chance(scores.mean(axis=1), table["chance"].mean()):
        sentences.append("Caution: accuracy is not clearly above chance.")
    shares = table["choice"][table["choice"] != ""].value_counts(normalize=True)
    if shares.max() > _ONE_SIDED:
        remedy = " Set rotate_options." if not in_audit and table["rotation"].max() == 0 else ""
        sentences.append(
            f"Caution: {shares.max():.0%} of the choices are {shares.idxmax()}.{remedy}"
        )
    return _joined(sentences)


def _starter_note(kind: str) -> str:
    is_used = any(name.startswith(f"{STARTER}impersonation/") for name in provenance.data_names())
    return f"The starter {kind} are model-written." * is_used


def describe_descriptions(table: pd.DataFrame) -> str:
    """The models, the matcher, the descriptions that failed or leaked, and any caution."""
    rows = _written(table)
    repeats = rows.groupby(["model", "dataset", "class", "persona"], observed=True).size().max()
    sentences = [
        *(_matchers(table) if "encoder" in table else []),
        f"{' and '.join(rows['model'].unique())} wrote {counted(repeats, 'description')} per class "
        f"and persona, over {counted(rows['wording'].nunique(), 'wording')}.",
        _starter_note("classes"),
    ]
    if n_cut := (rows["outcome"] == "truncated").sum():
        cap = int(rows["max_new_tokens"].max())
        sentences.append(f"{n_cut:,} of {len(rows):,} stop at the cap of {cap} tokens.")
    blank = rows[rows["description"] == ""]
    is_lost = blank["outcome"].isin(NOT_THE_MODELS_DOING) & ("left_out" in blank)
    fate = "No description, and so counted as wrong" if "score" in blank else "No description"
    sentences.append(_failures(blank[~is_lost], "persona", fate))
    sentences.append(_failures(blank[is_lost], "persona", "Left out for every persona"))
    losses = describe_losses(
        rows, rows["description"] == "", "persona", ["class"], ["model", "dataset"]
    )
    leaked = (rows["leaked_words"] != "").groupby(rows["persona"], observed=True).mean()
    worst = f" (most: {leaked.idxmax()}; words: {_commonest(rows['leaked_words'])})"
    sentences.append(
        f"A word of the class's name is in {(rows['name_words'] != '').mean():.0%} before "
        "scrubbing, "
        + (
            f"and in up to {leaked.max():.0%} of a persona's after it{worst}."
            if leaked.any()
            else "and in none after it."
        )
    )
    return _joined([*sentences, losses])


def describe_tests(marked: pd.DataFrame) -> str:
    """The rule by which `mark` decided, and how small a gap the sample could show."""
    n_tests = marked["p"].notna().sum()
    if not n_tests:
        return "Nothing could be tested."
    if "p_chi_square" in marked:
        return (
            "Filled: significant by the paper's pooled chi-square, which counts a photo many times "
            "and is not corrected. The intervals count classes."
        )
    rule = f"Filled: significant after Holm's correction over {counted(n_tests, 'test')}"
    if "detectable" not in marked:
        return f"{rule}; the intervals are uncorrected."
    groups = marked.groupby("measure", sort=False) if "measure" in marked else [("", marked)]
    sizes = {measure: rows["detectable"].median() for measure, rows in groups}
    sentences = [f"{rule}, each exact and paired; the 95% intervals are uncorrected."]
    for measure, size in sizes.items():
        where = f" in {measure}" if measure else ""
        sentences.append(
            f"Gaps{where} under {about_points(size)} points may well be missed."
            if size < 100
            else f"The sample is too small to detect even the largest gap{where} reliably."
        )
    return _joined(sentences)


def _matchers(table: pd.DataFrame) -> list[str]:
    sentences = []
    if len(by_text := table["encoder"][table["matcher"] == TEXTS].unique()):
        sentences.append(
            f"Text matcher, not the paper's image classifier: {' and '.join(by_text)} ranks each "
            "description against one reference text per class. No photo is used."
        )
    for dataset, rows in table.groupby("dataset", observed=True):
        photos = rows[rows["matcher"] == PHOTOS].groupby("class")["n"].max()
        size = f"{dataset}: {rows['class'].nunique()} classes"
        shown = f", {counted(photos.sum(), 'photo')} of {(photos > 0).sum()} of them"
        sentences.append(f"{size}{shown if len(photos) else ''}.")
    for dataset, names in _broken_photos(table).items():
        sentences.append(
            f"Left out for every persona: {counted(len(names), 'unreadable photo')} of {dataset}, "
            f"such as {names[0]}."
        )
    described = table[table["persona"] != CLASS_NAME]
    if described["cut"].any():
        cut = described.groupby("persona", observed=True)["cut"].mean()
        sentences.append(
            f"Cut to the encoder's window: up to {cut.max():.1%} of a persona's ({cut.idxmax()})."
        )
    for (model, dataset), rows in described.groupby(["model", "dataset"], observed=True):
        if _is_at_chance(rows.groupby("class")["score"].mean(), rows["chance"].iat[0]):
            sentences.append(f"Caution: {model} is not clearly above chance on {dataset}.")
    return sentences


def writing_notes(table: pd.DataFrame) -> dict[str, object]:
    """For the provenance: how the descriptions were made, and the photos that were left out."""
    first = _written(table).iloc[0]
    settings = {"scrubbing": first["scrubbing"], "max_new_tokens": int(first["max_new_tokens"])}
    return settings | {"broken_photos": _broken_photos(table)}


def _broken_photos(table: pd.DataFrame) -> dict[str, list[str]]:
    by_set = table[["dataset", "broken_photos"]].drop_duplicates().to_numpy()
    return {dataset: names.split("\n") for dataset, names in by_set if names}


def _written(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["persona"] != CLASS_NAME]
    return rows[rows["encoder"] == rows["encoder"].iat[0]] if "encoder" in rows else rows


def _failures(rows: pd.DataFrame, by: str, fate: str) -> str:
    parts = []
    for outcome in _FAILURES:
        counts = rows[by][rows["outcome"] == outcome].value_counts()
        if counts.any():
            parts.append(tallied(outcome, counts))
    return f"{fate}: {', '.join(parts)}." if parts else ""


def _low_mass(rows: pd.DataFrame, answers: str, remedy: str = "") -> str:
    mass = rows["mass"].mean()
    return f"Caution: {little_mass(mass, answers)}{remedy}" if mass < _LOW_MASS else ""


def _is_at_chance(scores: pd.Series, chance: float) -> bool:
    return not rates(scores.to_frame())["lower"].iat[0] > chance


def _commonest(words: pd.Series) -> str:
    return ", ".join(words.str.split().explode().value_counts().index[:3])


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, sentences))
