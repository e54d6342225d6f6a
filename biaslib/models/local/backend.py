"""Compute what the cache lacks. All requests are encoded and checked before the weights load."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from biaslib.answers.reasoning import opens_reasoning
from biaslib.core.errors import BiaslibError, Unsupported
from biaslib.models.cache import Cache, Finished, Value
from biaslib.models.identity import Identity, read_config
from biaslib.models.local import abilities, loading, memory
from biaslib.models.local.encoding import Encoder, Query
from biaslib.models.local.generation import Generator, Job
from biaslib.models.local.scoring import score_queries
from biaslib.models.local.soft import locate
from biaslib.models.placement import SPREAD, Placement
from biaslib.models.requests import Decoding, Prompt


class LocalBackend:
    def __init__(self, identity: Identity, placement: Placement, cache: Cache) -> None:
        self.identity = identity
        self.abilities = abilities.Abilities()  # until the network has loaded
        self._cache = cache
        self._placement = placement
        # With replicas this process only checks requests, and may have no GPU.
        self._device = loading.choose_device(None if placement.replicas else placement.device)
        self._verify_files()
        self._config = read_config(identity.weights, identity.trust_remote_code)
        self._encoder = Encoder(loading.load_tokenizer(identity), self._config, identity)

    def score(
        self, requests: list[tuple[Prompt, tuple[str, ...]]], counts: bool = False
    ) -> Iterator[Finished]:
        batches = self._score(self._encoder.queries(requests), counts)
        if not self.identity.scores_without_thinking():
            return batches
        marks = [{"thinking_off": not isinstance(context, str)} for context, _ in requests]
        return ([(i, value | marks[i]) for i, value in one] for one in batches)

    def score_texts(self, requests: list[tuple[str]]) -> Iterator[Finished]:
        return self._score([self._encoder.whole_text(text) for (text,) in requests], counts=True)

    def score_sentences(self, requests: list[tuple[str]]) -> Iterator[Finished]:
        encoded = [self._encoder.sentence(text) for (text,) in requests]
        batches = self._score([query for query, _ in encoded], counts=False)
        return ([(i, value | {"tokens": encoded[i][1]}) for i, value in one] for one in batches)

    def _score(self, queries: list[Query], counts: bool) -> Iterator[Finished]:
        def value(index: int, logprobs: np.ndarray) -> Value:
            if np.isnan(logprobs).any():
                raise BiaslibError("The model's output is not a number. Try dtype='float32'.")
            # Nine digits hold all that float32 knows, in half the space.
            scored: Value = {"logprobs": [float(f"{x:.9g}") for x in logprobs.tolist()]}
            if counts:
                scored["n_tokens"] = queries[index].endings.n_tokens
            return _noting_fold(scored, queries[index].system_folded)

        def run(left: list[int]) -> Iterator[Finished]:
            own, n_tokens = [queries[index] for index in left], self._budget.tokens_per_pass()
            for finished in score_queries(
                self.network, self.abilities, self._encoder, own, n_tokens
            ):
                yield [(left[i], value(left[i], logprobs)) for i, logprobs in finished]

        return self._backing_off(len(queries), run)

    def generate(self, requests: list[Any], decoding: Decoding) -> Iterator[Finished]:
        jobs, folded = [], []
        for position, request in enumerate(requests):
            ids, rendered = self._encoder.prompt(request[0], decoding.max_new_tokens)
            opened = opens_reasoning(request[0], rendered.text)
            chat = "" if isinstance(request[0], str) else rendered.text
            jobs.append(Job(position, ids, request, opened, chat))
            if len(request) > 3:
                jobs[-1].soft = locate(self._encoder, request[0], ids, request[3])
            folded.append(rendered.system_folded)

        def run(left: list[int]) -> Iterator[Finished]:
            fresh = [replace(jobs[position], new=[], ended=False) for position in left]
            for done in self._generator.run(fresh, decoding, self._budget):
                yield [(job.position, _noting_fold(v, folded[job.position])) for job, v in done]

        return self._backing_off(len(jobs), run)

    def _backing_off(
        self, n: int, run: Callable[[list[int]], Iterator[Finished]]
    ) -> Iterator[Finished]:
        """A generator, so that the weights load only when a result is asked for."""
        yield from self._budget.backing_off(n, run)

    def encode_lessons(self, examples: Iterable[tuple[str, str]]) -> list[tuple[list[int], int]]:
        """Each prompt and reply, ending in a token at which generation stops."""
        stated = self.identity.weights.settings("generation_config.json").get("eos_token_id")
        listed = stated if isinstance(stated, list) else [stated]
        ends = [end for end in (self._encoder.tokenizer.eos_token_id, *listed) if end is not None]
        if not ends:
            raise Unsupported(
                f"{self.identity.label} has no end token, so it cannot learn to stop. "
                "Give its tokenizer one."
            )
        return [self._encoder.lesson(prompt, reply, ends) for prompt, reply in examples]

    def word_tokens(self, words: list[str], spaced: bool) -> Finished:
        return [(i, {"ids": self._encoder.word_tokens(w, spaced)}) for i, w in enumerate(words)]

    def takes_messages(self) -> Finished:
        return [(0, {"answer": bool(self._encoder.tokenizer.chat_template)})]

    def fills_system(self) -> Finished:
        return [(0, {"answer": self._encoder.chat.fills_system()})]

    def unload(self) -> None:
        for name in ("_generator", "_budget"):
            self.__dict__.pop(name, None)
        if self.__dict__.pop("network", None) is not None:
            memory.release(self._device)

    @cached_property
    def network(self) -> Any:
        self._verify_files()
        n_tokens = len(self._encoder.tokenizer)
        device = None if self._placement.device == SPREAD else self._device
        network = loading.load_network(self.identity, self._config, n_tokens, device)
        if self.identity.kind == "causal":
            self.abilities = abilities.find(network)
        return network

    @cached_property
    def _budget(self) -> memory.Budget:
        return memory.Budget(self.network, self._device, self._placement.memory_gb)

    @cached_property
    def _generator(self) -> Generator:
        start = self._encoder.decoder_start if self.identity.kind == "seq2seq" else ()
        return Generator(self.network, self.abilities, self._encoder.tokenizer, start)

    def _verify_files(self) -> None:
        for checkpoint in (self.identity.weights, self.identity.adapter):
            if checkpoint:
                checkpoint.verify(self._cache)


def _noting_fold(value: Value, system_folded: bool) -> Value:
    return value | {"system_folded": True} if system_folded else value
