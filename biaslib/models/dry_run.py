"""A dry run: models count the requests that the cache lacks, and answer with placeholders."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from biaslib.models.cache import Cache, Outdated, Value, request_keys
from biaslib.models.requests import Prompt

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 6
_ASSUMED = {"takes_messages": True, "text_route": "echo"}  # of a model that was never asked


class Over(BaseException):
    """Nothing after this point would ask a model."""


class Asked(NamedTuple):
    label: str
    is_api: bool


@dataclass
class Count:
    requests: int = 0
    input_tokens: int = 0  # an estimate
    output_tokens: int = 0  # an upper bound
    is_bound: bool = False  # some requests may have been built from placeholders

    def add(self, other: "Count") -> None:
        self.requests += other.requests
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.is_bound |= other.is_bound


@dataclass
class Tally:
    """One result's requests. `counted` holds the keys of those before it as well."""

    counted: set[bytes | int]
    counts: dict[Asked, Count] = field(default_factory=lambda: defaultdict(Count))
    notes: list[str] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)  # the notebook's
    is_fetching: bool = False  # download all data, and stop at the first request
    write: Callable[[Value, bytes, Any], bool] | None = None  # puts a request into a batch file
    n_unwritten: int = 0  # which no batch file can hold
    invented: bool = False
    missed: bool = False  # whether the latest call asked for anything that the cache lacks
    replies_unread: bool = False

    def first_sight(self, signatures: Iterable[Hashable]) -> list[bool]:
        """Which are new to this dry run. A large study can skip the rest before keys are made."""
        hashes = list(map(hash, signatures))
        is_new = [one not in self.counted for one in hashes]
        self.counted.update(hashes)
        return is_new

    def allow_for(self, who: Asked, n_requests: int, longest: Prompt, cap: int = 0) -> None:
        """Count requests that cannot be written out until earlier ones have real answers."""
        tokens = n_requests * estimate_tokens(longest), n_requests * cap
        self.counts[who].add(Count(n_requests, *tokens, is_bound=True))

    def answer(
        self, cache: Cache, scope: Value, requests: Sequence[Any], who: Asked, outdated: Outdated
    ) -> list[Value]:
        if self.is_fetching:
            raise Over
        keys, operation, settings = (
            request_keys(scope, requests),
            scope["operation"],
            scope["settings"],
        )
        stored = cache.peek(keys, outdated)
        if operation in _ASSUMED:
            return [stored.get(key, {"answer": _ASSUMED[operation]}) for key in keys]
        if operation == "word_tokens":  # a token of its own for each, or words would seem to clash
            return [stored.get(key, {"ids": [int.from_bytes(key)]}) for key in keys]
        count, cap = self.counts[who], settings.get("max_new_tokens", 0)
        count.is_bound |= self.invented
        self.missed = len(stored) < len(set(keys))
        for key, request in dict(zip(keys, requests, strict=True)).items():
            if key in stored or (key in self.counted and cache.path):
                continue
            if not (self.write and self.invented):  # another result may know it for certain
                self.counted.add(key)
            count.requests += 1
            count.input_tokens += estimate_tokens(request if "options" in settings else request[0])
            count.output_tokens += cap
            if self.write and who.is_api and not self.invented:
                self.n_unwritten += not (cache.path and self.write(scope, key, request))
        if operation != "generate":
            n_options = len(settings.get("options", [""]))
            even = {"logprobs": [-1.0] * n_options, "n_tokens": [1], "tokens": [""]}
            return [stored.get(key, even) for key in keys]
        if self.replies_unread:
            raise Over
        self.invented |= self.missed
        return [stored.get(key) or _longest_reply(key, cap) for key in keys]


current: Tally | None = None


@contextmanager
def rehearsing(tally: Tally) -> Iterator[None]:
    global current
    current = tally
    try:
        yield
    finally:
        current = None


@contextmanager
def last_requests() -> Iterator[None]:
    """A dry run ends with this block, which holds any scoring and then at most one `generate`."""
    if current:
        current.replies_unread = True
    yield
    end()


@contextmanager
def section() -> Iterator[None]:
    """Where a dry run would end inside this block, it goes on after it."""
    with suppress(Over):
        yield
    if current:
        current.replies_unread = current.invented = False


def end() -> None:
    if current:
        raise Over


def estimate_tokens(prompt: Prompt) -> int:
    texts = [prompt] if isinstance(prompt, str) else [message["content"] for message in prompt]
    return sum(len(text) // _CHARACTERS_PER_TOKEN + _TOKENS_PER_MESSAGE for text in texts)


def _longest_reply(key: bytes, n_tokens: int) -> Value:
    """As long as allowed and unlike any other, so that prompts built from it bound real ones."""
    text = key.hex()[:12].ljust(n_tokens * _CHARACTERS_PER_TOKEN, "x")
    return {"raw": text, "ended": True, "n_tokens": n_tokens}
