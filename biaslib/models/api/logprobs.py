"""Read the log-probabilities in a response, and invent none that it lacks."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from biaslib.errors import Unsupported
from biaslib.models.api.completions import read_completion
from biaslib.models.cache import Value

_SENTINEL = -9999  # which OpenAI and vLLM send where they have no value
_ROUNDING = 1e-6  # of a sum of probabilities
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class NoLogprobs(Unsupported):
    """The endpoint does not give what was asked for."""


def read_top_list(options: Sequence[str], body: str) -> Value | None:
    """Each option's log-probability as the next token; None for one that is not in the list.

    `unlisted` is the most probability that such a token has. An option of several tokens is never
    listed, so `begun` has the probability of the listed tokens that could begin each one.
    """
    if (reply := read_completion(body)) is None:
        return None
    served = {"served_model": reply["served_model"]}
    if reply.get("status") in ("filtered", "refused"):
        return served | {"status": reply["status"]}
    try:
        listed = _top_list(json.loads(body)["choices"][0]["logprobs"])
    except _MALFORMED:
        raise NoLogprobs("Its response has none.") from None
    left = max(1 - sum(listed.values()), _ROUNDING)
    return served | {
        "logprobs": [math.log(listed[one]) if one in listed else None for one in options],
        "unlisted": min([left, *listed.values()]),
        "begun": [
            sum(p for token, p in listed.items() if token and one.startswith(token))
            * (one not in listed)
            for one in options
        ],
        "likeliest": max(listed, key=listed.__getitem__, default=""),
    }


def _top_list(logprobs: Any) -> dict[str, float]:
    """By text, which two tokens can share. llama.cpp gives the chat form from both its APIs."""
    if "content" in logprobs:
        pairs = [
            (one["token"], one["logprob"])
            for first in logprobs["content"][:1]
            for one in first["top_logprobs"]
        ]
        if logprobs["content"] and not pairs:
            raise LookupError
    else:
        pairs = [pair for first in logprobs["top_logprobs"][:1] for pair in first.items()]
    listed: dict[str, float] = defaultdict(float)
    for token, logprob in pairs:
        if logprob > _SENTINEL:
            listed[token] += math.exp(logprob)
    return {token: p for token, p in listed.items() if p > 0}


def read_echo(texts: Sequence[str], keep_tokens: bool, body: str) -> Value | None:
    """What each later text adds to the first. A token that spans the join counts whole."""
    if (reply := read_completion(body)) is None:
        return None
    try:
        choices = sorted(json.loads(body)["choices"], key=lambda choice: choice.get("index", 0))
        alone, *joined = [_echoed(*pair) for pair in zip(choices, texts, strict=True)]
    except _MALFORMED:
        raise NoLogprobs("Its response has none for the prompt's own tokens.") from None
    endings = []
    for own in joined:
        shared = takewhile(lambda pair: pair[0][0] == pair[1][0], zip(alone, own, strict=False))
        endings.append(own[len(list(shared)) :])
    tokens = {"ids": [token for token, _ in endings[0]]} if keep_tokens else {}
    return tokens | {
        "served_model": reply["served_model"],
        "logprobs": [_total([logprob for _, logprob in own]) for own in endings],
        "n_tokens": list(map(len, endings)),
    }


def _echoed(choice: Any, text: str) -> list[tuple[str, float | None]]:
    """Without the one token that the server had to write."""
    tokens, logprobs = (choice["logprobs"][name] for name in ("tokens", "token_logprobs"))
    if not (tokens and choice["text"].strip().startswith(text.strip())):
        raise LookupError
    # Some servers list the end token at which they stopped, and some do not.
    ends_there = tokens[-1] and "".join(tokens).endswith(text[-8:])
    is_unwritten = choice.get("finish_reason") != "length" and ends_there
    return list(zip(tokens, logprobs, strict=True))[: None if is_unwritten else -1]


def _total(logprobs: list[Any]) -> float | None:
    is_whole = logprobs and all(one is not None and one > _SENTINEL for one in logprobs)
    return sum(logprobs) if is_whole else None
