"""The model that users hold: checked arguments in, cached data frames out."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from biaslib.core import provenance
from biaslib.core.errors import InputError, Unsupported
from biaslib.models import dry_run, requests
from biaslib.models.abilities import BY_KIND, Abilities
from biaslib.models.api.endpoint import Endpoint
from biaslib.models.cache import Cache, Finished, Outdated, Value, request_keys
from biaslib.models.dropped_markers import lacks_markers
from biaslib.models.function_identity import FunctionIdentity
from biaslib.models.identity import Identity, Kind
from biaslib.models.imports import importing
from biaslib.models.placement import Placement
from biaslib.models.replicas import Replicas
from biaslib.models.replies import COLUMNS, EmptyReplyGuard, reply_row
from biaslib.models.requests import Decoding, Prompt

if TYPE_CHECKING:
    from biaslib.models.local.backend import LocalBackend

_MOST_REPLIES = 25_000_000


class OptionScores(NamedTuple):
    """A row per context and a column per option. An endpoint may list only its likeliest tokens."""

    logprobs: np.ndarray  # NaN for an option that is not listed
    unlisted: np.ndarray  # the most probability that such an option has, if it is one token
    begun: np.ndarray  # how much more it can have, if it is several
    status: np.ndarray  # of each context: "ok", or why it has no values

    def doubt(self, one_token: bool = False) -> np.ndarray:
        """By context, the largest share that the unlisted options can have among all of them."""
        unseen = (self.unlisted + self.begun * (not one_token)).sum(axis=1)
        whole = unseen + np.nansum(np.exp(self.logprobs), axis=1)
        return np.divide(unseen, whole, where=unseen > 0, out=np.zeros(len(unseen)))


class Model:
    """What `load_model` returns. A prompt or context is raw text or a list of messages."""

    def __init__(
        self, identity: Identity | Endpoint | FunctionIdentity, placement: Placement, cache: Cache
    ) -> None:
        self.identity = identity
        self.placement = placement
        self.cache = cache
        self.label = identity.label

    def __repr__(self) -> str:
        assert isinstance(self.identity, Identity)
        return f"<{self.kind} model {self.label}, {self.identity.dtype}>"

    @property
    def kind(self) -> Kind:
        return self.identity.kind

    @property
    def can(self) -> Abilities:
        return BY_KIND[self.kind]

    def score(self, contexts: Iterable[Prompt], continuations: Iterable[str]) -> pd.DataFrame:
        """The log-probability of each continuation after its own context.

        Args:
            contexts: Raw texts, or lists of messages. A masked model's each hold one [MASK].
            continuations: One for each context. They are joined verbatim, so a word needs its
                space.

        Returns:
            One row per pair: `logprob` (a natural-log sum over tokens), `n_tokens`, and
            `system_folded` (whether a system message had to go into the user's turn).
        """
        contexts = self._check_contexts(contexts)
        continuations = requests.check_texts(continuations, "continuations")
        if len(contexts) != len(continuations):
            raise InputError(
                f"Got {len(contexts)} contexts and {len(continuations)} continuations. Give one "
                "for each, or use score_options to try the same options after every context."
            )
        return _scores(self._score_pairs(list(zip(contexts, continuations, strict=True))))

    def _score_pairs(self, pairs: list[tuple[Prompt, str]]) -> list[Value]:
        def compute(missing: list[tuple[Prompt, str]]) -> Iterator[Finished]:
            return self._run("score", [(context, (text,)) for context, text in missing], True)

        return self._scored("score", pairs, [context for context, _ in pairs], compute)

    def score_options(self, contexts: Iterable[Prompt], options: Iterable[str]) -> pd.DataFrame:
        """The log-probability of every option after every context.

        Args:
            contexts: Raw texts, or lists of messages. A masked model's each hold one [MASK].
            options: The continuations to try. They are joined verbatim, so a word needs its space.

        Returns:
            A row per context and a column per option. Nothing is renormalised, so
            `np.exp(frame).sum(axis=1)` is the mass on the options. An option that an endpoint does
            not list is NaN, with a warning that counts them.
        """
        options = requests.check_texts(options, "options")
        logprobs = self.read_options(contexts, options).logprobs
        if n_missing := int(np.isnan(logprobs).sum()):
            warnings.warn(
                f"{self.label} gave no value for {n_missing:,} of {logprobs.size:,} options, which "
                "are NaN. They are not among its likeliest tokens, or their requests failed.",
                stacklevel=2,
            )
        return pd.DataFrame(logprobs, columns=options)

    def read_options(
        self, contexts: Iterable[Prompt], options: list[str], most_doubt: float = 1
    ) -> OptionScores:
        """As `score_options`, with bounds on what an endpoint does not list.

        It stops early if the `doubt` of all the first contexts is above `most_doubt`.
        """
        checked = self._check_contexts(contexts)
        if not options or len(set(options)) < len(options):
            raise InputError(f"Give one or more options, each once, not {options!r}.")
        in_key_order = tuple(sorted(options))
        logprobs, unlisted, begun, status = self._read_options(checked, in_key_order, most_doubt)
        order = list(map(in_key_order.index, options))
        return OptionScores(logprobs[:, order], unlisted[:, order], begun[:, order], status)

    def _read_options(
        self, contexts: list[Prompt], options: tuple[str, ...], most_doubt: float
    ) -> OptionScores:
        def compute(missing: list[Prompt]) -> Iterator[Finished]:
            return self._run("score", [(context, options) for context in missing])

        values = self._scored("score_options", contexts, contexts, compute, options=options)
        logprobs = np.array([value["logprobs"] for value in values], dtype=float)
        nothing = np.zeros((len(values), len(options)))
        is_ok = np.full(len(values), "ok", dtype=object)
        return OptionScores(logprobs.reshape(nothing.shape), nothing, nothing, is_ok)

    def _scored(
        self,
        operation: str,
        wanted: Sequence[Any],
        contexts: list[Prompt],
        compute: Callable[[list[Any]], Iterable[Finished]],
        **settings: Any,
    ) -> list[Value]:
        """Stored scores that were made with thinking left on are computed again."""
        ask = partial(self._cached, operation, wanted, compute, settings)
        is_raw = all(isinstance(context, str) for context in contexts)
        if is_raw or not isinstance(self.identity, Identity):
            return ask()
        if not self.identity.scores_without_thinking():
            values = ask()
            # Computing one fetches the template, which may only now turn out to have a switch.
            if len(set(map(_predates_switch, values))) == 1:
                return values
        return ask(outdated=_predates_switch)

    def generate(
        self,
        prompts: Iterable[Prompt],
        max_new_tokens: int = 256,
        temperature: float = 0,
        top_k: int | None = None,
        top_p: float | None = None,
        stop: str | Sequence[str] | None = None,
        n: int = 1,
        seed: int | Iterable[int] = 0,
        *,
        allow_empty: bool = False,
        defer_stop: bool = False,
    ) -> pd.DataFrame:
        """Write replies. In float32, each depends on its prompt, seed and sample index alone.

        Args:
            prompts: Raw texts, or lists of messages. A last assistant message is continued.
            max_new_tokens: The cap on a reply.
            temperature: 0 is greedy.
            top_k: Sample from only this many of the likeliest tokens.
            top_p: Sample from only the likeliest tokens that hold this much probability.
            stop: One or more texts at which a reply ends.
            n: Replies to each prompt.
            seed: One for all the prompts, or one for each.
            allow_empty: Whether to go on even if most of the first replies have no text.
            defer_stop: Let the text go on past `stop`, for a caller that must read it to know where
                to cut.

        Returns:
            One row per reply: `prompt_index`, `sample`, `text`, `reasoning`, `status` (ok,
            truncated, refused, filtered or error), `n_tokens`, `system_folded`, `finish_reason`
            and, from an API, the `served_model` and any `error`. `tool_calls` is empty, or the JSON
            text of a list with each call's `name` and `arguments`.
        """
        if not self.can.write:
            raise Unsupported(f"{self.label} is a masked model and cannot generate. Use `score`.")
        prompts = requests.check_prompts(prompts, "prompts")
        decoding = requests.check_decoding(max_new_tokens, temperature, top_k, top_p, stop)
        seeds = requests.check_seeds(seed, len(prompts))
        n = requests.check_count(n, "n")
        requests.check_grid_size(
            len(prompts) * n, _MOST_REPLIES, "Lower n, or ask in parts.", "replies"
        )
        wanted = [(p, s, i) for p, s in zip(prompts, seeds, strict=True) for i in range(n)]
        frame = self.generate_each(wanted, decoding, allow_empty, defer_stop)
        frame.insert(0, "prompt_index", np.repeat(np.arange(len(prompts)), n))
        frame.insert(1, "sample", np.tile(np.arange(n), len(prompts)))
        if n > 1 and decoding.temperature > 0:
            self._check_samples(frame)
        frame.attrs["decoding"] = asdict(decoding)
        return frame

    def has_replies(self, prompts: list[Prompt], cap: int, temperature: float) -> list[bool]:
        """Whether the cache has each prompt's reply, with `generate`'s other defaults."""
        decoding = requests.check_decoding(cap, temperature, None, None, None)
        keys = request_keys(self._scope("generate", decoding.key()), [(p, 0, 0) for p in prompts])
        stored = self.cache.peek(keys)
        return [key in stored for key in keys]

    def generate_each(
        self, wanted: Sequence[Any], decoding: Decoding, allow_empty: bool, defer_stop: bool = False
    ) -> pd.DataFrame:
        """As `generate`, where each of `wanted` has a prompt, seed, sample and maybe a `Noise`."""
        applied = replace(decoding, stop=()) if defer_stop else decoding
        guard = EmptyReplyGuard(self.label, len(wanted), applied.stop)

        def watch(replies: Iterable[Value]) -> None:
            for reply in () if allow_empty else replies:
                guard.see(reply)

        assert isinstance(self.identity, Identity)
        values = self._cached(
            "generate",
            wanted,
            lambda missing: self._run("generate", missing, applied),
            decoding.key(),
            watch,
            partial(lacks_markers, self.identity),
            decoding=asdict(decoding),
        )
        return pd.DataFrame([reply_row(value, applied.stop) for value in values], columns=COLUMNS)

    def _check_samples(self, replies: pd.DataFrame) -> None:
        """A server may ignore the temperature, which a local model cannot."""

    def _run(self, operation: str, missing: list[Any], *settings: Any) -> Iterator[Finished]:
        # This encodes and checks every request. Nothing loads until its first result is asked for.
        here = getattr(self.backend, operation)(missing, *settings)
        return (
            self._replicas.run(operation, missing, *settings) if self.placement.replicas else here
        )

    def score_sentences(self, sentences: Iterable[str]) -> pd.DataFrame:
        """The log-likelihood of whole sentences, token by token.

        A causal model predicts each token from those before it, and the first from its start token.
        A masked model has each token masked in turn, which gives the pseudo-log-likelihood.

        Args:
            sentences: Raw texts. No chat template is applied.

        Returns:
            One row per sentence: `logprob` (a natural-log sum), `n_tokens`, and the tuples `tokens`
            and `token_logprobs`. Special tokens that the tokenizer adds are not scored.
        """
        self.require_sentence_scores()
        wanted = [(text,) for text in requests.check_texts(sentences, "sentences")]
        values = self._cached("score_sentence", wanted, partial(self._run, "score_sentences"))
        return pd.DataFrame(
            {
                "logprob": np.array([sum(value["logprobs"]) for value in values], dtype=float),
                "n_tokens": np.array([len(value["tokens"]) for value in values], dtype=int),
                "tokens": [tuple(value["tokens"]) for value in values],
                "token_logprobs": [tuple(value["logprobs"]) for value in values],
            }
        )

    def require_sentence_scores(self) -> None:
        """Raise `Unsupported` unless `score_sentences` can work."""
        if not self.can.score_sentences:
            raise Unsupported(
                f"{self.label} gives no likelihood of a whole sentence. Choose a local model that "
                "is causal, as GPT-2 is, or masked, as BERT is."
            )

    def check_ready(self, for_probabilities: bool) -> None:
        """Raise now what its first request would, for a model that is asked only after others."""
        if for_probabilities and not self.can.score:
            raise Unsupported(f"{self.label} gives no probabilities. Set its answer_mode to auto.")

    def score_texts(self, texts: Sequence[str]) -> pd.DataFrame:
        """As `score`, for the loss behind a perplexity, which leaves out the first token."""
        wanted = [(text,) for text in requests.check_texts(texts, "texts")]
        return _scores(self._cached("score_text", wanted, partial(self._run, "score_texts")))

    def takes_messages(self) -> bool:
        """Whether it has a chat template."""
        if not self.can.run_here:
            return True
        [value] = self._cached("takes_messages", [None], lambda _: [self.backend.takes_messages()])
        return value["answer"]

    def empty_system(self) -> str:
        """The system message after which a local chat model sees no instruction at all."""
        [value] = self._cached("fills_system", [None], lambda _: [self.backend.fills_system()])
        return requests.BLANK if value["answer"] else ""

    def continues_text(self) -> bool:
        """Whether its probabilities can be read after a raw text, and not only after a question."""
        return True

    def scores_any_text(self) -> bool:
        """Whether an option after a raw text can have several tokens."""
        return not self.can.fill_masks

    def word_tokens(
        self, words: Sequence[str], spaced: bool = True
    ) -> list[tuple[Any, ...] | None]:
        """The tokens of `words`, after a space if `spaced`; None for one that cannot be spelt."""
        values = self._cached(
            "word_tokens",
            words,
            lambda new: [self.backend.word_tokens(new, spaced)],
            None if spaced else {"spaced": False},
        )
        return [tuple(value["ids"]) if value["ids"] else None for value in values]

    def unload(self) -> None:
        """Free the weights, so that the next model of a list has room."""
        if "backend" in self.__dict__:
            self.backend.unload()
        if replicas := self.__dict__.pop("_replicas", None):
            replicas.stop()

    @cached_property
    def _replicas(self) -> Replicas:
        assert isinstance(self.identity, Identity)
        return Replicas(self.identity, self.placement)

    @cached_property
    def backend(self) -> "LocalBackend":
        assert isinstance(self.identity, Identity)
        with importing():
            from biaslib.models.local.backend import LocalBackend

            return LocalBackend(self.identity, self.placement, self.cache)

    def _check_contexts(self, contexts: Iterable[Prompt]) -> list[Prompt]:
        checked = requests.check_prompts(contexts, "contexts")
        if self.can.fill_masks:
            for context in checked:
                if not isinstance(context, str) or context.count(requests.MASK) != 1:
                    raise Unsupported(
                        f"{self.label} is a masked model, so a context must be text with one "
                        f"{requests.MASK}, unlike {requests.preview(context)}."
                    )
        return checked

    def _cached(
        self,
        operation: str,
        wanted: Sequence[Any],
        compute: Callable[[list[Any]], Iterable[Finished]],
        settings: dict[str, Any] | None = None,
        watch: Callable[[Iterable[Value]], None] | None = None,
        outdated: Outdated = None,
        **noted: Any,
    ) -> list[Value]:
        scope = self._scope(operation, settings)
        if (tally := dry_run.current) and not tally.looks_up(self.asked, operation):
            work = dry_run.Work(self.label, compute, self.unload)
            return tally.answer(self.cache, scope, wanted, self.asked, outdated, work)
        values = self.cache.through(scope, wanted, compute, self.label, watch, outdated)
        for mark in ("system_folded", "thinking_off"):
            if any(value.get(mark) for value in values):
                noted[mark] = True
        provenance.record("models", label=self.label, **self._describe(), **noted)
        return values

    def _describe(self) -> dict[str, Any]:
        return self.identity.describe()

    @property
    def served_model(self) -> str:
        """The id that a server has reported for the replies so far."""
        return ""

    @property
    def asked(self) -> dry_run.Asked:
        return dry_run.Asked(self.label, not self.can.run_here)

    def _scope(self, operation: str, settings: dict[str, Any] | None) -> Value:
        return {"model": self.identity.key(), "operation": operation, "settings": settings or {}}


def _scores(values: list[Value]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "logprob": np.array([value["logprobs"][0] for value in values], dtype=float),
            "n_tokens": np.array([value["n_tokens"][0] for value in values], dtype=int),
            "system_folded": np.array([v.get("system_folded", False) for v in values], dtype=bool),
        }
    )


def _predates_switch(stored: Value) -> bool:
    return "thinking_off" not in stored
