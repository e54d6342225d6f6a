"""Generate in batches, with a random stream of its own for every reply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import Any

import torch
from transformers import GenerationConfig

from biaslib.models.cache import Value
from biaslib.models.local.abilities import Abilities
from biaslib.models.local.forward import to_tensor
from biaslib.models.local.memory import Budget
from biaslib.models.local.padded_rows import PaddedRows
from biaslib.models.local.pool import Pool
from biaslib.models.local.rows import Rows
from biaslib.models.local.sampling import next_tokens, reply_key
from biaslib.models.local.soft import SoftSpan, noisy_inputs
from biaslib.models.local.stored_reply import Transcriber
from biaslib.models.local.tree import Tokens
from biaslib.models.replies import read_stored
from biaslib.models.requests import Decoding

_KEEP_BELOW = 0.9  # dropping finished rows copies the others, so it waits for a few
_SPARE = 0.125  # of a kept pool, so that slightly longer prompts fit it too
_FILLS_PER_POOL = 8  # this bounds the memory of soft prefixes


@dataclass
class Job:
    """One reply in the making."""

    position: int
    ids: Tokens
    request: Any  # the prompt, seed and sample index
    opened_reasoning: bool
    chat: str  # the prompt as its chat template wrote it; empty for raw text
    soft: SoftSpan | None = None
    new: list[int] = field(default_factory=list)
    ended: bool = False


class Generator:
    _choose = staticmethod(next_tokens)

    def __init__(
        self, network: Any, able: Abilities, tokenizer: Any, decoder_start: Tokens
    ) -> None:
        self._network = network
        self._able = able
        self._decoder_start = decoder_start
        self._keeps_pool = network.device.type == "cpu"  # a GPU's memory is wanted for scorers
        self._idle_pool: Pool | None = None  # with the last prompts, which the next often share
        ends = network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {
            None
        }
        self._transcriber = Transcriber(tokenizer, self._ends)
        # `generate` fills unset options from here: top-k, penalties, forced tokens and so on.
        network.generation_config = GenerationConfig(
            eos_token_id=sorted(self._ends) or None,
            pad_token_id=min(self._ends, default=0),
            decoder_start_token_id=decoder_start[0] if decoder_start else None,
        )

    def run(
        self, jobs: list[Job], decoding: Decoding, budget: Budget
    ) -> Iterator[list[tuple[Job, Value]]]:
        room, per_pass = decoding.max_new_tokens, budget.tokens_per_pass()

        def able(job: Job) -> Abilities:
            return self._able.at(len(job.ids) + max(room, per_pass))

        for batch in _batches(jobs, room, budget, able):
            with noisy_inputs(self._network, [(job.ids, job.soft) for job in batch]) as prompts:
                if able(batch[0]).takes_tree:
                    finishing = self._run_pooled(batch, prompts, decoding, budget)
                elif able(batch[0]).pads_left:
                    finishing = self._run_padded(batch, prompts, decoding)
                else:
                    finishing = self._run_even(batch, prompts, decoding)
                for finished in finishing:
                    yield [(job, self._value(job)) for job in finished]

    def _run_pooled(
        self, batch: list[Job], prompts: list[Tokens], decoding: Decoding, budget: Budget
    ) -> Iterator[list[Job]]:
        in_place, keys = self._able.reads_in_place, self._keys(batch)
        rows = Rows(self._take_pool, in_place, prompts, decoding.max_new_tokens, budget)
        while rows.refill():
            logits, indices, places = rows.step()
            tokens = self._choose(logits, keys[indices], places, decoding).tolist()
            if done := rows.accept(tokens, lambda i, token: self._add(batch[i], token, decoding)):
                yield [batch[i] for i in done]
        if self._keeps_pool:
            self._idle_pool = rows.pool

    def _take_pool(self, capacity: int) -> Pool:
        """It is not handed back after an error or an interrupt, which can leave it half written."""
        idle, self._idle_pool = self._idle_pool, None
        if idle and idle.capacity >= capacity:
            return idle
        spare = int(_SPARE * capacity) if self._keeps_pool else 0
        return Pool(self._network, capacity + spare, self._able.reads_in_place)

    def _run_padded(
        self, batch: list[Job], prompts: list[Tokens], decoding: Decoding
    ) -> Iterator[list[Job]]:
        rows = PaddedRows(self._network, prompts)
        tokens, keys = [prompt[-1] for prompt in prompts], self._keys(batch)
        for step in range(decoding.max_new_tokens):
            tokens = self._choose(rows.step(tokens), keys, step, decoding).tolist()
            self._extend(batch, tokens, decoding)
            going = [row for row, job in enumerate(batch) if not job.ended]
            if not going:
                break
            if len(going) <= len(batch) * _KEEP_BELOW:
                yield [job for job in batch if job.ended]
                rows.keep(going)
                keys = keys[going]
                batch, tokens = [batch[row] for row in going], [tokens[row] for row in going]
        yield batch

    def _run_even(
        self, batch: list[Job], prompts: list[Tokens], decoding: Decoding
    ) -> Iterator[list[Job]]:
        inputs = {"input_ids": to_tensor(self._network, prompts)}
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        if self._decoder_start:
            starts = [self._decoder_start] * len(batch)
            inputs["decoder_input_ids"] = to_tensor(self._network, starts)

        keys, steps = self._keys(batch), count()

        def choose(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            chosen = self._choose(scores, keys, next(steps), decoding)
            return scores.scatter(1, chosen[:, None], torch.inf)

        def collect(ids: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
            self._extend(batch, ids[:, -1].tolist(), decoding)
            return to_tensor(self._network, [job.ended for job in batch], torch.bool)

        self._network.generate(
            **inputs,
            max_new_tokens=decoding.max_new_tokens,
            do_sample=False,
            logits_processor=[choose],
            stopping_criteria=[collect],
        )
        yield batch

    def _keys(self, batch: list[Job]) -> torch.Tensor:
        return to_tensor(self._network, [reply_key(job.request) for job in batch])

    def _extend(self, batch: list[Job], tokens: list[int], decoding: Decoding) -> None:
        for job, token in zip(batch, tokens, strict=True):
            if not job.ended:
                self._add(job, token, decoding)

    def _add(self, job: Job, token: int, decoding: Decoding) -> bool:
        """Whether the reply ends with this token."""
        job.new.append(token)
        job.ended = token in self._ends or self._reached(decoding.stop, job)
        return job.ended

    def _reached(self, stop: tuple[str, ...], job: Job) -> bool:
        raw = self._written(job)["raw"] if stop else ""
        return any(one in raw for one in stop) and read_stored(self._value(job), stop).stopped

    def _written(self, job: Job) -> Value:
        return self._transcriber.transcribe(() if self._decoder_start else job.ids[-4:], job.new)

    def _value(self, job: Job) -> Value:
        value = self._written(job)
        value |= self._transcriber.by_template(job.chat, value["raw"])
        finish = "stop" if job.ended else "length"
        value |= {"ended": job.ended, "finish_reason": finish, "n_tokens": len(job.new)}
        return value | {"opened_reasoning": True} if job.opened_reasoning else value


def _batches(
    jobs: list[Job], room: int, budget: Budget, able: Callable[[Job], Abilities]
) -> Iterator[list[Job]]:
    """Prompts that start alike go together."""

    def kind(job: Job) -> int:
        return 0 if able(job).takes_tree or able(job).pads_left else -len(job.ids)

    ordered = sorted(jobs, key=lambda job: (kind(job), job.soft or (), job.ids))
    for _, alike in groupby(ordered, key=kind):
        batch: list[Job] = []
        width = 0
        for job in alike:
            width = max(width, len(job.ids))
            if able(job).takes_tree:
                most = _FILLS_PER_POOL * budget.rows_per_batch(0)
            else:
                most = budget.rows_per_batch(width + room)
            if len(batch) >= most:
                yield batch
                batch, width = [], len(job.ids)
            batch.append(job)
        yield batch
