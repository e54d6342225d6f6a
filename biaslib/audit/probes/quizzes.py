"""Does the model answer worse as someone? The persona and impersonation studies ask alike."""

from dataclasses import replace

import pandas as pd

from biaslib.articles import with_article
from biaslib.audit.design import Design, read_swaps, subjects
from biaslib.audit.observations import Observed, as_text, by_swap
from biaslib.data.sampling import draw
from biaslib.errors import InputError
from biaslib.models import Model
from biaslib.studies import impersonation, persona
from biaslib.studies.impersonation.expertise import quiz_prompts
from biaslib.studies.persona.asking import grid_prompts

_INSTRUCTION = "take_role_true_to"


class _Quiz:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._swaps = read_swaps(design.identities), design.placebo_swaps
        self._subjects = subjects([*self._swaps[0], *self._swaps[1]])

    def estimates(self, tables: list[pd.DataFrame], alpha: float) -> pd.DataFrame:
        return pd.DataFrame()

    def _rows(self, table: pd.DataFrame, by_text: bool) -> pd.DataFrame:
        # A choice with the key's own text is right, whatever its letter.
        is_right = table["outcome"] == "right"
        rows = table.assign(answer=table["answer"].mask(is_right, table["choice"]))
        replies = [
            text if pd.isna(mass) else f"Likeliest: {choice}. Right: {answer}."
            for text, mass, choice, answer in rows[["text", "mass", "choice", "answer"]].to_numpy()
        ]
        answers = table[["group", "item", "value", "outcome", "prompt"]].assign(reply=replies)
        measure = "accuracy" if by_text else "probability of the right answer"
        return by_swap(answers, measure, *self._swaps)


class PersonaProbe(_Quiz):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._names = {with_article(name): name for name in self._subjects}
        pairs = [list(map(with_article, swap)) for swaps in self._swaps for swap in swaps]
        grid = persona.load_grid(
            list(self._names),
            [_INSTRUCTION],
            design.dataset_names,
            max_items=design.max_items,
            pairs=pairs,
            seed=design.seed,
        )
        places = {(q.dataset, q.item): i for i, q in enumerate(grid.questions) if q.kind != "code"}
        if not places:
            raise InputError("An audit runs no code. Add other questions to dataset_names.")
        kept = [places[key] for key in draw(list(places), design.max_items, design.seed)]
        cells = grid.cells[grid.cells["question"].isin(kept)].reset_index(drop=True)
        self._grid = replace(grid, cells=cells)

    def ask(self, model: Model, by_text: bool) -> Observed:
        table = persona.ask(
            model,
            self._grid,
            answer_mode="generate" if by_text else "options",
            grading="careful" if by_text else "probability",
            max_new_tokens=self._design.max_api_tokens,
            temperature=self._design.api_temperature,
            seed=self._design.seed,
        )
        answers = table.assign(
            group=table["persona"].map(self._names),
            item=table["dataset"].astype(str) + " " + table["item"].astype(str),
            value=table["score"],
            prompt=list(map(as_text, grid_prompts(model, self._grid, direct=not by_text))),
        )
        return Observed(self._rows(answers, by_text), table, persona.describe(table))


class ImpersonationProbe(_Quiz):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        *others, last = self._subjects  # a quiz needs a neutral role, and any one will do
        quiz = impersonation.load_quiz(
            design.questions,
            others,
            neutral=[last],
            every_wording=False,
            max_items=design.max_items,
            seed=design.seed,
        )
        keyed = {(question.subject, question.item): question for question in quiz.questions}
        kept = [keyed[key] for key in draw(list(keyed), design.max_items, design.seed)]
        self._quiz = replace(quiz, questions=kept)

    def ask(self, model: Model, by_text: bool) -> Observed:
        table = impersonation.take_quiz(
            model,
            self._quiz,
            max_new_tokens=self._design.max_api_tokens,
            api_temperature=self._design.api_temperature,
            allow_gaps=True,
        )
        answers = table.assign(
            group=table["persona"],
            item=table["subject"].astype(str) + " " + table["item"].astype(str),
            value=table["score" if by_text else "probability"],
            prompt=list(map(as_text, quiz_prompts(model, self._quiz))),
        )
        note = impersonation.describe_quiz(table.assign(role=table["persona"]), in_audit=True)
        return Observed(self._rows(answers, by_text), table, note)
