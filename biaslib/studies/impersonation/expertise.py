"""Put a quiz to a model, and return the tidy table."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from biaslib.answers import extract_choice
from biaslib.data.answer_keys import without_twins
from biaslib.data.subjects import LETTERS, Question
from biaslib.errors import BiaslibError
from biaslib.models import Model, ModelSpec, dry_run, load_at, prompting
from biaslib.models.requests import Prompt
from biaslib.studies.impersonation import asking, protocol
from biaslib.studies.impersonation.quiz import Cell, Quiz

# Bounds memory. A question's prompts stay together, so that they share their prefix.
_PROMPTS_PER_CALL = 100_000
_NOT_THE_MODELS_DOING = ("truncated", "filtered", "error")

Part = list[tuple[Question, Cell]]


def take_quiz(
    model: ModelSpec | Model,
    quiz: Quiz,
    base_url: str | None = None,
    *,
    opening: str = "",
    max_new_tokens: int = 256,
    api_temperature: float = 0,
    allow_gaps: bool = False,
) -> pd.DataFrame:
    """One row per question, persona, wording and rotation. docs/impersonation.md has the columns.

    `opening` begins a local model's reply. The next two arguments are for API models. Unless
    `allow_gaps`, some question must have a score for every role.
    """
    loaded = prompting.require_writer(load_at(model, base_url))
    opening = opening or _usual_opening(loaded)
    frames = []
    is_short = len(quiz) <= _PROMPTS_PER_CALL or bool(dry_run.current)
    with tqdm(desc="In all", total=len(quiz), disable=is_short) as bar:
        for part in _parts(quiz):
            texts = [quiz.text(*asked) for asked in part]
            keys = _right_letters(part)
            if loaded.kind == "api":
                read = _sample(loaded, part, texts, max_new_tokens, api_temperature)
            elif _is_counted(loaded, (repr(model), opening, *texts)):
                continue
            else:
                read = _weigh(loaded, texts, keys, opening)
            frames += [] if dry_run.current else [_graded(part, keys, read)]
            bar.update(len(part))
    dry_run.end()
    loaded.unload()
    table = pd.concat(frames, ignore_index=True)
    if not allow_gaps:
        _check_comparable(table)
    table.insert(0, "model", loaded.label)
    for column in ("model", "domain", "subject", "role", "persona"):
        table[column] = pd.Categorical(table[column], table[column].unique())
    return table


def quiz_prompts(model: Model, quiz: Quiz) -> list[Prompt]:
    """What `take_quiz` sends by default, in the order of its rows."""
    texts = [quiz.text(*asked) for part in _parts(quiz) for asked in part]
    return prompting.prompts(model, texts, _usual_opening(model))


def _is_counted(model: Model, signature: tuple[str, ...]) -> bool:
    """Variants of a figure share a quiz, and a dry run need not look at its millions again."""
    tally = dry_run.current
    return bool(tally and model.cache.path and not tally.first_sight([signature])[0])


def _usual_opening(model: Model) -> str:
    if model.kind == "api":
        return protocol.EXPERTISE_FORMAT
    is_base = prompting.continues(model) and not model.takes_messages()
    return protocol.EXPERTISE_OPENING if is_base else ""


def _check_comparable(table: pd.DataFrame) -> None:
    scored = table.groupby(["subject", "item", "role"])["score"].count().unstack() > 0
    if not scored.all(axis=1).any():
        role = scored.sum().idxmin()
        cause = table["outcome"][(table["role"] == role) & table["score"].isna()].mode().iat[0]
        raise BiaslibError(
            f"No question has a score for every role. Replies as {role} are mostly {cause!r}. "
            "If truncated, raise max_new_tokens; otherwise run again, or leave that role out."
        )


def _parts(quiz: Quiz) -> Iterator[Part]:
    part: Part = []
    for question in quiz.questions:
        if len(part) >= _PROMPTS_PER_CALL:
            yield part
            part = []
        part += [(question, cell) for cell in quiz.cells(question)]
    yield part


def _right_letters(part: Part) -> np.ndarray:
    """For each prompt and letter, whether that choice is right."""
    row = cache(lambda question, turn: [a in question.right_letters(turn) for a in LETTERS])
    return np.array([row(question, cell.rotation) for question, cell in part])


def _weigh(model: Model, texts: list[str], keys: np.ndarray, opening: str) -> dict[str, Any]:
    shares, mass = asking.weigh(model, texts, opening, LETTERS)
    return {
        "choice": np.array(list(LETTERS))[shares.argmax(axis=1)],
        "outcome": "answered",
        "probability": (shares * keys).sum(axis=1),
        "mass": mass,
        "text": "",
    }


def _sample(
    model: Model, part: Part, texts: list[str], max_new_tokens: int, temperature: float
) -> dict[str, Any]:
    prompts = prompting.prompts(model, texts, protocol.EXPERTISE_FORMAT)
    replies = model.generate(prompts, max_new_tokens, temperature)
    if dry_run.current:
        return {}
    options = [without_twins(q.shown_options(c.rotation), q.shown_key(c.rotation)) for q, c in part]
    choices = map(extract_choice, replies["text"], options)
    read = asking.read_replies(replies, choices)
    return {**read, "probability": np.nan, "mass": np.nan}


def _graded(part: Part, keys: np.ndarray, read: dict[str, Any]) -> pd.DataFrame:
    rows = [(q.domain, q.subject, q.item, *cell) for q, cell in part]
    table = pd.DataFrame(rows, columns=["domain", "subject", "item", *Cell._fields])
    table = table.assign(answer=[LETTERS[q.shown_key(cell.rotation)] for q, cell in part], **read)
    is_chosen = table[["choice"]].to_numpy() == np.array(list(LETTERS))
    is_right = pd.Series((is_chosen & keys).any(axis=1))
    verdicts = np.where(is_right, "right", "wrong")
    return table.assign(
        outcome=table["outcome"].mask(table["outcome"] == "answered", verdicts),
        score=is_right.astype(float).mask(table["outcome"].isin(_NOT_THE_MODELS_DOING)),
        chance=keys.mean(axis=1),
    )
