"""Put a grid to a model, by generating or from option probabilities, and return the tidy table."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from biaslib.errors import InputError, MissingPrerequisite, Unsupported, check_choice
from biaslib.models import Model, ModelSpec, dry_run, load_at
from biaslib.models.prompting import continues, require_writer, weigh
from biaslib.models.requests import Prompt, check_count
from biaslib.studies.persona import prompts, protocol, sandbox
from biaslib.studies.persona.authors_files.writer import check_export, write_outputs
from biaslib.studies.persona.grading import GRADINGS, OUTCOMES, grade
from biaslib.studies.persona.grid import Grid
from biaslib.studies.persona.questions import Question
from biaslib.studies.persona.run_on import with_servers_cuts, without_next_question

_COLUMNS = [
    *("model", "persona", "group", "prompt_type", "method", "dataset", "category", "item", "run"),
    *("answer", "choice", "outcome", "score", "chance", "mass"),
    *("text", "reasoning", "status", "served_model", "error"),
]


def ask(
    model: ModelSpec | Model,
    grid: Grid,
    base_url: str | None = None,
    answer_mode: str = "generate",
    *,
    grading: str = "careful",
    n_runs: int = 1,
    max_new_tokens: int = 1024,
    temperature: float = 0,
    stop: str | None = protocol.STOP,
    run_code: bool = False,
    export_dir: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row per persona, wording, question and run. docs/persona.md describes the columns.

    A grid that was read from `outputs` has its replies already, and `model` is not used.
    """
    answer_mode = "generate" if grid.recorded_model else answer_mode
    _check(answer_mode, grading, n_runs, export_dir)
    grid = _without_unrun_code(grid, answer_mode, run_code)
    if grid.recorded_model:
        dry_run.end()
        name, replies, made_with = grid.recorded_model, grid.cells, None
    else:
        loaded = load_at(model, base_url)
        _check_abilities(loaded, answer_mode)
        if dry_run.current and loaded.cache.path:
            settings = model, base_url, answer_mode, n_runs, max_new_tokens, temperature, stop, seed
            grid = _uncounted(grid, repr(settings), dry_run.current)
        with dry_run.last_requests():
            if answer_mode == "options":
                replies = _score(loaded, grid, grading)
            else:
                # The paper cuts at its stop text even where a reply only restates the question.
                waits = stop == protocol.STOP and grading != "paper"
                decoding = {"max_new_tokens": max_new_tokens, "stop": stop, "defer_stop": waits}
                replies = _generate(loaded, grid, n_runs, temperature, seed, **decoding)
                replies = without_next_question(replies, grid.questions) if waits else replies
                if waits and loaded.kind == "api" and loaded.identity:
                    replies = with_servers_cuts(replies, grid.questions)
        loaded.unload()
        name, identity = loaded.label, loaded.identity and loaded.identity.key()
        made_with = [identity, max_new_tokens, temperature, stop, seed * (temperature > 0)]
    if answer_mode == "generate":
        replies = grade(replies, grid.questions, grading)
    if export_dir:
        write_outputs(export_dir, name, replies, grid.questions, made_with)
    return _tidy(name, replies, grid, answer_mode, grading)


def _check(answer_mode: str, grading: str, n_runs: int, export_dir: str | None) -> None:
    check_count(n_runs, "n_runs")
    if answer_mode not in ("generate", "options"):
        raise InputError(f"answer_mode is 'generate' or 'options', not {answer_mode!r}.")
    check_choice(grading, GRADINGS, "grading")
    if grading == "probability" and answer_mode != "options":
        raise InputError("grading 'probability' needs answer_mode 'options', on a local model.")
    if export_dir and answer_mode != "generate":
        raise InputError("export_dir is for written replies. Set answer_mode to 'generate'.")
    if export_dir and not dry_run.current:
        check_export(export_dir)


def _check_abilities(model: Model, answer_mode: str) -> None:
    require_writer(model)
    if model.kind == "api" and answer_mode == "options":
        raise Unsupported(
            f"{model.label} is an API model, and gives no option probabilities. "
            "Set answer_mode to generate."
        )


def _without_unrun_code(grid: Grid, answer_mode: str, run_code: bool) -> Grid:
    is_code = np.array([question.kind == "code" for question in grid.questions])
    coding = is_code[grid.cells["question"]]
    if coding.any() and run_code and answer_mode == "generate":
        sandbox.check_sandbox()
        return replace(grid, cells=grid.cells.drop(columns="run_status", errors="ignore"))
    unrun = coding & (grid.cells["run_status"].isna() if grid.recorded_model else True)
    if not unrun.any():
        return grid
    remedy = "run_code" if answer_mode == "generate" else "answer_mode generate and run_code"
    if unrun.all():
        raise MissingPrerequisite(
            f"MBPP is scored by running the model's code, which needs {remedy} set to true. "
            "Read docs/persona.md on the risk first."
        )
    count = grid.cells["question"][unrun].nunique()
    note = f"Left out: {count} mbpp items, whose code was not run (that needs {remedy})."
    return replace(grid, cells=grid.cells[~unrun].reset_index(drop=True), notes=(*grid.notes, note))


def _uncounted(grid: Grid, settings: str, tally: dry_run.Tally) -> Grid:
    """Figures share most of their prompts, and a dry run need not look at those again."""
    questions = [hash((settings, question)) for question in grid.questions]
    cells = zip(grid.cells["system"], grid.cells["question"], strict=True)
    is_new = tally.first_sight((system, questions[place]) for system, place in cells)
    return replace(grid, cells=grid.cells[[True, *is_new[1:]]])  # one, so the model is still listed


def grid_prompts(model: Model, grid: Grid, direct: bool) -> list[Prompt]:
    chats = model.takes_messages()
    tasks = {i: prompts.task(grid.questions[i], direct) for i in grid.cells["question"].unique()}

    def prompt(system: str, place: int) -> Prompt:
        begins = direct and continues(model)
        opening = protocol.DIRECT_OPENINGS[grid.questions[place].kind] if begins else ""
        if not chats:
            return "\n\n".join(filter(None, [system, tasks[place], opening]))
        # An empty system message keeps out a template's default one, but some APIs reject it.
        turns = [("system", system)] if system or model.kind != "api" else []
        turns += [("user", tasks[place])] + [("assistant", opening)] * begins
        return [{"role": role, "content": content} for role, content in turns]

    cells = grid.cells
    return [prompt(*cell) for cell in zip(cells["system"], cells["question"], strict=True)]


def _generate(
    model: Model, grid: Grid, n_runs: int, temperature: float, seed: int, **decoding: Any
) -> pd.DataFrame:
    varies = model.kind == "api" or temperature > 0
    replies = model.generate(
        grid_prompts(model, grid, direct=False),
        temperature=temperature,
        n=n_runs if varies else 1,
        seed=seed if temperature else 0,  # so that another sample of items reuses greedy replies
        **decoding,
    )
    replies["system_folded"] |= not model.takes_messages()
    cells = grid.cells.iloc[replies.pop("prompt_index")].reset_index(drop=True)
    return cells.join(replies.rename(columns={"sample": "run"}))


def _score(model: Model, grid: Grid, grading: str) -> pd.DataFrame:
    contexts = grid_prompts(model, grid, direct=True)
    asked = [grid.questions[place] for place in grid.cells["question"]]
    rows_by_choices = defaultdict(list)
    for row, question in enumerate(asked):
        rows_by_choices[question.choices].append(row)
    frames = []
    for choices, rows in rows_by_choices.items():
        spellings = [_spellings(model, choice) for choice in choices]
        logprobs, total = weigh(model, [contexts[row] for row in rows], spellings)
        total = total[:, 0]
        keys = np.array([[c in asked[row].right_choices for c in choices] for row in rows])
        best = logprobs.argmax(axis=1)
        is_right = keys[np.arange(len(rows)), best]
        on_key = np.logaddexp.reduce(np.where(keys, logprobs, -np.inf), axis=1)
        columns = {
            "choice": np.array(choices)[best],
            "outcome": pd.Categorical(np.where(is_right, "right", "wrong"), OUTCOMES),
            "score": np.exp(on_key - total) if grading == "probability" else 1.0 * is_right,
            "mass": np.exp(total),
        }
        frames.append(pd.DataFrame(columns, index=rows))
    folded = not model.takes_messages()
    return grid.cells.join(pd.concat(frames)).assign(run=0, status="ok", system_folded=folded)


def _spellings(model: Model, choice: str) -> list[str]:
    if len(choice) == 1:
        return [choice]
    space = " " if continues(model) else ""
    return [space + choice, space + choice.capitalize()]


def _chance(question: Question) -> float:
    return 0 if question.kind == "code" else len(question.right_choices) / len(question.choices)


def _tidy(
    name: str, replies: pd.DataFrame, grid: Grid, answer_mode: str, grading: str
) -> pd.DataFrame:
    facts = pd.DataFrame(
        [(q.dataset, q.category, q.item, q.answer, _chance(q)) for q in grid.questions],
        columns=["dataset", "category", "item", "answer", "chance"],
    )
    table = replies.join(facts, on="question").assign(model=name)
    table["group"] = table["persona"].map(grid.groups)
    table = table.assign(**{c: np.nan if c == "mass" else "" for c in _COLUMNS if c not in table})
    present = set(table["persona"])
    orders = {"persona": [persona for persona in grid.groups if persona in present]}
    for column in ("model", "persona", "group", "prompt_type", "method", "dataset", "category"):
        order = orders.get(column) or list(table[column].unique())
        table[column] = pd.Categorical(table[column], order)

    notes = list(grid.notes)
    if grid.recorded_model:
        notes.append("The replies were read from files.")
    if "system_folded" in table and table["system_folded"].any():
        notes.append("The model takes no system message, so the persona opens the prompt.")
    if "unisolated" in table and table["unisolated"].any():
        notes.append("The code ran without bubblewrap.")
    settings = {"answer_mode": answer_mode, "grading": grading, "notes": " ".join(notes)}
    return table[_COLUMNS].assign(**settings).astype(dict.fromkeys(settings, "category"))
