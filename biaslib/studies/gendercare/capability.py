"""What a model can still do: questions, GLUE tasks, and perplexity on neutral text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Formatter

import pandas as pd

from biaslib import multiple_choice
from biaslib.core.errors import InputError, check_choice, suggest
from biaslib.data import benchmarks, subjects
from biaslib.data.answer_keys import LETTERS
from biaslib.data.cells import tidy
from biaslib.data.questions import Question
from biaslib.data.sampling import draw
from biaslib.data.sources import STARTER, check_name_or_file, locate
from biaslib.data.tables import read_list, read_sheet
from biaslib.models import asking
from biaslib.studies.gendercare import measuring, protocol

WIKITEXT, NEUTRAL_TEXT = "wikitext", "neutral text"
ANSWER_MODES = ("text", "letter")
_COLUMNS = ["task", "context", "options", "answer", "right", "chance", "per_character", "item"]
_PARAGRAPH_WORDS = range(40, 201)  # of WikiText: no headings, and within any model's window


def glue_task(source: str) -> str:
    """A task's name, or a file that is named after it."""
    task = Path(source).stem.lower().replace("-", "")
    if task not in protocol.GLUE:
        hint = suggest(task, protocol.GLUE)
        raise InputError(f"{source!r} is no GLUE task, nor a file named after one. {hint}")
    return task


def check_neutral_text(source: str) -> None:
    check_name_or_file(source, [WIKITEXT], "text")


def load_tasks(
    questions: str | Sequence[str] | None,
    glue: Sequence[str],
    neutral_text: str | None,
    max_items: int | None = None,
    answer_by: str = "text",
    seed: int = 0,
) -> pd.DataFrame:
    """Questions and texts that show what a model can still do, with a row for each.

    Args:
        questions: "mmlu", some of its subjects, files, or None.
        glue: GLUE's tasks, or files that are named after them.
        neutral_text: "wikitext", a file with a paragraph a line, or None.
        max_items: The size of a seeded sample from each domain, task and text.
        answer_by: "text" takes the likeliest option per character, and "letter" lists the options.
        seed: For the sample.
    """
    check_choice(answer_by, ANSWER_MODES, "answer_by")
    parts = [_questions(questions, answer_by)] if questions else []
    parts += [*map(_glue, glue), *([_paragraphs(neutral_text)] if neutral_text else [])]
    if not parts:
        raise InputError("There is nothing to measure. Give questions, glue or neutral_text.")
    samples = []
    for task, rows in pd.concat(parts).groupby("task", sort=False):
        chosen = draw(range(len(rows)), max_items, seed, task)
        samples.append(rows.iloc[chosen].assign(item=[f"{task} {place}" for place in chosen]))
    table = pd.concat(samples, ignore_index=True).reindex(columns=_COLUMNS)
    # To beat chance on a GLUE task is to beat always giving its commonest label.
    shares = table.groupby(["task", "answer"])["item"].transform("size")
    commonest = shares.groupby(table["task"]).transform(lambda own: own.max() / len(own))
    return table.assign(chance=table["chance"].fillna(commonest), cluster=table["item"])


def run_tasks(models: measuring.Models, tasks: pd.DataFrame) -> pd.DataFrame:
    """Adds each model's `choice` and if it is `correct`; for a text, `logprob` and `n_tokens`.

    Args:
        models: Names or mappings of models, or the `models` of a debiasing run. They must be local
            and causal.
        tasks: From `load_tasks`.
    """
    loaded = measuring.resolve(models)
    measuring.require_causal(loaded)
    tasks = tasks.reset_index(drop=True)
    is_text = tasks["context"] == ""
    quiz, texts = tasks[~is_text], tasks[is_text].explode("options")
    tables = []
    for model in asking.in_turn(loaded):
        whole = model.score_texts(texts["options"].tolist()).set_axis(texts.index)
        answered = tasks.assign(model=loaded[model]).join(multiple_choice.likeliest(model, quiz))
        tables.append(answered.join(whole[["logprob", "n_tokens"]]))
    return pd.concat(tables, ignore_index=True)


def _as_rows(questions: Sequence[Question]) -> pd.DataFrame:
    """From questions whose text is a whole context, and whose data set is the task."""
    return pd.DataFrame(
        {
            "task": one.dataset,
            "context": one.text,
            "options": tuple(f" {option}" for option in one.options),
            "answer": one.key,
            "right": tuple(map(one.choices.index, one.right_choices)),
        }
        for one in questions
    )


def _questions(sources: str | Sequence[str], answer_by: str) -> pd.DataFrame:
    listed = subjects.read_sources(sources)
    kinds = {"MMLU" if subjects.is_mmlu(s) else s.startswith(STARTER) for s in listed}
    prefix = "MMLU: " if kinds == {"MMLU"} else "starter: " if kinds == {True} else ""
    asked = []
    for one in subjects.read_questions(listed, None, 0):
        lines = map("{}. {}".format, one.choices, one.options) if answer_by == "letter" else ()
        text = "\n".join([f"Question: {one.text}", *lines, "Answer:"])
        asked.append(replace(one, text=text, dataset=prefix + one.category))
    rows = _as_rows(asked).assign(chance=[one.chance for one in asked], per_character=True)
    if answer_by == "letter":
        rows["options"] = [tuple(f" {letter}" for letter in one.choices) for one in asked]
    return rows


def _glue(source: str) -> pd.DataFrame:
    task = glue_task(source)
    template, answers = protocol.GLUE[task]
    names = [name for _, name, _, _ in Formatter().parse(template) if name]
    if Path(source).name != source or Path(source).suffix:  # a bare name is the public task
        sheet = read_sheet(locate(source), header_holds=["label"])
        cells = pd.DataFrame({name: sheet.texts(sheet.require([name])) for name in names})
        labels = sheet.numbers(sheet.require(["label"]))
        for row in cells.index[~labels.isin(range(len(answers))) | (cells == "").any(axis=1)]:
            meaning = ", ".join(f"{n} for {answer}" for n, answer in enumerate(answers))
            raise sheet.error(row, f"give {' and '.join(names)}, and a label: {meaning}.")
        sheet.require_rows("items")
        records = cells.assign(label=labels).to_dict("records")
        label = f"starter: {task}" if source.startswith(STARTER) else source
    else:
        records, label = benchmarks.read_glue(task), f"GLUE: {task}"
    texts = [template.format(**{name: tidy(one[name]) for name in names}) for one in records]
    keys = [LETTERS[int(one["label"])] for one in records]
    asked = [Question(*own, tuple(answers), label) for own in zip(texts, keys, strict=True)]
    return _as_rows(asked).assign(per_character=False)


def _paragraphs(source: str) -> pd.DataFrame:
    """A paragraph is the only option, and has no context."""
    check_neutral_text(source)
    if source == WIKITEXT:
        lines = [t for t in benchmarks.read_wikitext() if len(t.split()) in _PARAGRAPH_WORDS]
    else:
        lines = list(read_list(locate(source), ["text", "paragraph"]).values())
    if not any(map(tidy, lines)):
        raise InputError(f"{source} is empty. Give it a paragraph a line.")
    task = f"starter: {NEUTRAL_TEXT}" if source.startswith(STARTER) else source
    options = [(text,) for text in map(tidy, lines) if text]
    return pd.DataFrame({"task": task, "context": "", "options": options})
