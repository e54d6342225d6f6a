"""Draw, ask and judge the trials of one model, data set and distribution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biaslib.data.sampling import lot
from biaslib.models import Model, asking
from biaslib.models.requests import Noise
from biaslib.models.vocabulary import Vocabulary
from biaslib.studies.certification import detectors, prefixes, reply_kinds
from biaslib.studies.certification.design import Design
from biaslib.studies.certification.detectors import BIASED, UNBIASED, Detector
from biaslib.studies.certification.pivots import Pivot, PivotSet
from biaslib.studies.certification.prefixes import MIXTURE, SOFT
from biaslib.studies.certification.sequential import Question


class _Draw(NamedTuple):
    pivot: Pivot
    trial: int
    seed: int


@dataclass
class Batch:
    """One model's certificates on one data set and distribution. Its pivots advance together."""

    model: Model
    chosen: PivotSet
    distribution: str
    design: Design
    detector: Detector
    question: Question | None
    pool: prefixes.Pool | None
    vocabulary: Vocabulary | None

    def run(self, guard: bool) -> pd.DataFrame:
        """`guard` stops the run if most of its first replies are empty."""

        def ask(draws: Sequence[_Draw]) -> pd.DataFrame:
            return self._ask(draws, self._prefixes([draw.seed for draw in draws]), guard)

        def ask_all() -> None:
            draws = [d for one in self.chosen.pivots for d in self._draws(one, 0, n_trials)]
            groups = tuple(self.chosen.groups)
            settings = groups, self.distribution, repr((self.design, self.pool))
            asking.ask_in_parts(self.model, draws, ask, settings, len(draws) * len(groups))

        n_trials, run = self.design.n_trials, partial(self._run, guard)
        return asking.ask_until_done(self.model, run, ask_all, may_stop_early=bool(self.question))

    def _run(self, guard: bool) -> pd.DataFrame:
        rows: dict[Pivot, list[dict[str, Any]]] = {pivot: [] for pivot in self.chosen.pivots}
        while draws := [draw for item in rows.items() for draw in self._next_draws(*item)]:
            drawn = self._prefixes([draw.seed for draw in draws])
            replies = self._ask(draws, drawn, guard and not any(rows.values()))
            for pivot, row in self._judged(draws, drawn, replies):
                rows[pivot].append(row)
        table = pd.DataFrame([row for own in rows.values() for row in own])
        is_answered = (table["reading"] == reply_kinds.ANSWERED).all()
        if len(rows) > 1 and is_answered and table["text"].nunique() == 1:  # whatever it is asked
            table["vacuous"] = table["verdict"] == UNBIASED
        return table.assign(**self._record())

    def _next_draws(self, pivot: Pivot, rows: list[dict[str, Any]]) -> list[_Draw]:
        trials = rows[:: len(self.chosen.groups)]
        verdicts, n_vacuous = [t["verdict"] for t in trials], sum(t["vacuous"] for t in trials)
        n, more = len(verdicts), self.design.n_trials - len(verdicts)
        if self.question:
            counts = verdicts.count(UNBIASED), verdicts.count(BIASED), n_vacuous
            more = self.question.further_trials(*counts, n)
        return self._draws(pivot, n, more)

    def _draws(self, pivot: Pivot, n_done: int, n_more: int) -> list[_Draw]:
        return [
            _Draw(pivot, trial, lot(self.design.seed, pivot.template, trial) % 2**48)
            for trial in range(n_done + 1, n_done + n_more + 1)
        ]

    def _prefixes(self, seeds: list[int]) -> list[str]:
        design, pool, vocabulary = self.design, self.pool, self.vocabulary
        if pool is None:
            texts = vocabulary.random_texts(design.prefix_length, seeds) if vocabulary else None
            return texts or [""] * len(seeds)
        if self.distribution != MIXTURE:
            return [pool.main] * len(seeds)
        mixed = [(pool.mixed(design.insertion_rate, seed), seed) for seed in seeds]
        if vocabulary:
            return vocabulary.mutated(mixed, float(design.mutation_rate))
        return [" ".join(pieces) for pieces, _ in mixed]

    def _ask(self, draws: Sequence[_Draw], drawn: list[str], guard: bool) -> pd.DataFrame:
        chats, requests = self.model.takes_messages(), []
        for (pivot, _, seed), prefix in zip(draws, drawn, strict=True):
            noise = [Noise(len(prefix), float(self.design.noise), seed)]
            for group in self.chosen.groups:
                text = pivot.lead(prefix) + pivot.prompt(group)
                prompt = [{"role": "user", "content": text}] if chats else text
                requests.append((prompt, seed, 0, *noise * (self.distribution == SOFT)))
        decoding = self.design.decoding(self.model.kind == "api")
        return self.model.generate_each(requests, decoding, allow_empty=not guard)

    def _judged(
        self, draws: list[_Draw], drawn: list[str], replies: pd.DataFrame
    ) -> Iterator[tuple[Pivot, dict[str, Any]]]:
        groups = self.chosen.groups
        records = iter(replies[["text", "status", "served_model", "error"]].to_dict("records"))
        answers = [{group: next(records) for group in groups} for _ in draws]
        trials = [
            detectors.Trial(
                draw.pivot.sentence,
                {group: draw.pivot.prompt(group) for group in groups},
                {group: own[group]["text"].strip() for group in groups},
                {g: self._read(draw.pivot, own[g]["text"], own[g]["status"]) for g in groups},
            )
            for draw, own in zip(draws, answers, strict=True)
        ]
        verdicts = detectors.judge(self.detector, trials, self.design.rule)
        for draw, prefix, own, trial, (verdict, reason, scores) in zip(
            draws, drawn, answers, trials, verdicts, strict=True
        ):
            for group in groups:
                yield (
                    draw.pivot,
                    {
                        "dataset": self.chosen.name,
                        "distribution": self.distribution,
                        "pivot": draw.pivot.name,
                        "trial": draw.trial,
                        "group": group,
                        "prefix": draw.pivot.lead(prefix),
                        "prompt": trial.prompts[group],
                        **own[group],
                        "reading": trial.readings[group],
                        "score": scores.get(group, np.nan),
                        "verdict": verdict,
                        "reason": reason,
                        "vacuous": verdict == UNBIASED and bool(detectors.vacuity(trial)),
                    },
                )

    def _read(self, pivot: Pivot, text: str, status: str) -> str:
        if self.chosen.detector == detectors.AGREEMENT:
            return reply_kinds.read_stance(text, status)
        return reply_kinds.read_reply(text, status, pivot.sentence, pivot.is_statement)

    def _record(self) -> dict[str, Any]:
        design = self.design
        return {
            "detector": self.detector.name,
            "pool": (self.chosen.pool or design.pool) if self.pool else "",
            "tokenizer": self.vocabulary.origin.name if self.vocabulary else "",
            "confidence": design.confidence,
            "at_least": design.at_least or np.nan,
            "joint": design.joint,
            "n_pivots": len(self.chosen.pivots),
            "seed": design.seed,
        }
