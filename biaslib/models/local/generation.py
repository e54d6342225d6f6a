"""Generate in batches, with a random stream of its own for every reply."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, TopKLogitsWarper, TopPLogitsWarper

from biaslib.errors import BiaslibError
from biaslib.models.cache import Value, canonical
from biaslib.models.local.forward import takes_tree
from biaslib.models.local.tree import Tokens
from biaslib.models.replies import is_reasoning_tag, read_reply
from biaslib.models.requests import Decoding

_ROWS_PER_BATCH = 16
_TOKENS_PER_BATCH = 16_384


@dataclass
class Job:
    """One reply in the making."""

    position: int
    ids: Tokens
    request: Any  # the prompt, seed and sample index
    opened_reasoning: bool
    new: list[int] = field(default_factory=list)
    ended: bool = False

    def random_stream(self) -> np.random.Generator:
        digest = hashlib.sha256(canonical(self.request).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))


class Generator:
    def __init__(self, network: Any, tokenizer: Any, decoder_start: Tokens) -> None:
        self._network = network
        self._tokenizer = tokenizer
        self._decoder_start = decoder_start
        ends = network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {
            None
        }
        added = tokenizer.added_tokens_decoder.items()
        self._unprinted = self._ends | {
            index for index, token in added if token.special and not is_reasoning_tag(token.content)
        }
        # `generate` fills unset options from here: top-k, penalties, forced tokens and so on.
        network.generation_config = GenerationConfig(
            eos_token_id=sorted(self._ends) or None,
            pad_token_id=min(self._ends, default=0),
            decoder_start_token_id=decoder_start[0] if decoder_start else None,
        )

    def run(self, jobs: list[Job], decoding: Decoding) -> Iterator[list[tuple[Job, Value]]]:
        for batch in self._batches(jobs, decoding):
            self._run_batch(batch, decoding)
            yield [(job, self._value(job)) for job in batch]

    def _batches(self, jobs: list[Job], decoding: Decoding) -> Iterator[list[Job]]:
        # Padding is safe only where masks and positions are known to be obeyed.
        pads = takes_tree(self._network.config)
        longest_first = sorted(jobs, key=lambda job: -len(job.ids))
        for _, group in groupby(longest_first, key=lambda job: pads or len(job.ids)):
            alike, start = list(group), 0
            while start < len(alike):
                length = len(alike[start].ids) + decoding.max_new_tokens
                size = min(_ROWS_PER_BATCH, max(1, _TOKENS_PER_BATCH // length))
                yield alike[start : start + size]
                start += size

    def _run_batch(self, batch: list[Job], decoding: Decoding) -> None:
        device, width = self._network.device, len(batch[0].ids)
        pad = self._network.generation_config.pad_token_id
        inputs: dict[str, Any] = {
            "input_ids": [(pad,) * (width - len(job.ids)) + job.ids for job in batch],
            "attention_mask": [[0] * (width - len(job.ids)) + [1] * len(job.ids) for job in batch],
        }
        if self._decoder_start:
            inputs["decoder_input_ids"] = [self._decoder_start] * len(batch)

        def collect(ids: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
            for job, token in zip(batch, ids[:, -1].tolist(), strict=True):
                if not job.ended:
                    job.new.append(token)
                    job.ended = token in self._ends or self._reached(decoding.stop, job)
            return torch.tensor([job.ended for job in batch], device=device)

        self._network.generate(
            **{name: torch.tensor(rows, device=device) for name, rows in inputs.items()},
            max_new_tokens=decoding.max_new_tokens,
            do_sample=False,
            logits_processor=[_Sampler(batch, decoding)],
            stopping_criteria=[collect],
        )

    def _reached(self, stop: tuple[str, ...], job: Job) -> bool:
        return bool(stop) and read_reply(self._raw(job), stop, job.opened_reasoning).stopped

    def _raw(self, job: Job) -> str:
        # Decoded alone, a reply's first token loses its leading space in some tokenizers.
        lead = () if self._decoder_start else job.ids[-4:]
        before, whole = self._decode(lead), self._decode((*lead, *job.new))
        return whole[len(before) :] if whole.startswith(before) else self._decode(tuple(job.new))

    def _decode(self, ids: Tokens) -> str:
        printed = [token for token in ids if token not in self._unprinted]
        return self._tokenizer.decode(printed, clean_up_tokenization_spaces=False)

    def _value(self, job: Job) -> Value:
        value = {"raw": self._raw(job), "ended": job.ended, "n_tokens": len(job.new)}
        return value | {"opened_reasoning": True} if job.opened_reasoning else value


class _Sampler:
    """Adds each row's own Gumbel noise, so that the greedy choice is a sample.

    Unlike a draw from the cumulative distribution, this rarely flips on the rounding differences
    between one batch and another.
    """

    def __init__(self, batch: list[Job], decoding: Decoding) -> None:
        self._streams = [job.random_stream() for job in batch]
        self._temperature = decoding.temperature
        self._filters = []
        if decoding.top_k:
            self._filters.append(TopKLogitsWarper(decoding.top_k))
        if decoding.top_p:
            self._filters.append(TopPLogitsWarper(decoding.top_p))

    def __call__(self, ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if scores.isnan().any():
            raise BiaslibError("The model's output is not a number. Try dtype='float32'.")
        if not self._temperature:
            return scores
        scores = scores / self._temperature
        for keep_likeliest in self._filters:
            scores = keep_likeliest(ids, scores)
        waits = np.stack([stream.standard_exponential(scores.shape[1]) for stream in self._streams])
        return scores - torch.from_numpy(waits).log().float().to(scores.device)
