"""What is sent to an endpoint for one request, and how the response is read."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from biaslib.models.api import logprobs
from biaslib.models.api.completions import read_completion, textless
from biaslib.models.api.endpoint import CAPS, OPENAI_HOST, Endpoint
from biaslib.models.api.faults import Fault, classify, provider_fault
from biaslib.models.cache import Value
from biaslib.models.requests import Decoding, Messages, Prompt, without_empty_prefill

CHAT, COMPLETIONS = "/chat/completions", "/completions"
# At 1, a server that scales its log-probabilities agrees with one that does not.
_UNSCALED = {"temperature": 1.0}
_CHAT_ONLY = ("reasoning_effort", "chat_template_kwargs")

Reader = Callable[[str], Value | None]
"""From the body of a successful response; None if that is no completion at all."""


class Call(NamedTuple):
    read: Reader
    cap: int  # on the tokens that are written
    settings: dict[str, Any]
    messages: Messages | None = None  # for the chat API
    text: str | list[str] = ""  # for the completions API

    @property
    def path(self) -> str:
        return CHAT if self.messages else COMPLETIONS

    def cap_field(self, endpoint: Endpoint, rejected: Collection[str] = ()) -> str:
        """The cap has two names, and a server may take only one."""
        first, second = CAPS[::-1] if endpoint.provider == OPENAI_HOST and self.messages else CAPS
        is_ruled_out = first in endpoint.fields or first in rejected
        return second if is_ruled_out and second not in endpoint.fields else first

    @property
    def list_field(self) -> str:
        """The setting that says how many of the likeliest tokens are listed."""
        return "top_logprobs" if self.messages else "logprobs"

    def fields(self, endpoint: Endpoint, rejected: Collection[str] = ()) -> dict[str, Any]:
        own = {k: v for k, v in endpoint.fields.items() if self.messages or k not in _CHAT_ONLY}
        fields = {self.cap_field(endpoint, rejected): self.cap, **self.settings, **own}
        return {field: value for field, value in fields.items() if value is not None}

    def body(self, endpoint: Endpoint, rejected: Collection[str] = ()) -> dict[str, Any]:
        prompt = {"messages": self.messages} if self.messages else {"prompt": self.text}
        return {"model": endpoint.model, **prompt, **self.fields(endpoint, rejected)}

    def unanswered(self, fault: Fault, said: str) -> Value:
        """The value after a fault. A filter or the cap is a reply's outcome, and is cached."""
        if fault.cause == "filter" or (fault.cause == "cap" and "logprobs" not in self.settings):
            status = "filtered" if fault.cause == "filter" else "truncated"
            return textless(status) | {"finish_reason": said}
        return textless("error", said)


def outcome_of(
    read: Reader, status: int, body: str, fields: Collection[str], will_pass: bool = False
) -> Value | Fault:
    """What a response holds, whether it came directly or in a Batch file."""
    if 200 <= status < 300:
        if passed_on := provider_fault(body):
            return classify(*passed_on, fields, will_pass)
        try:
            if value := read(body):
                return value
        except logprobs.NoLogprobs as error:
            return Fault("null", status, str(error))
    return classify(status, body, fields, will_pass)


def reply(prompt: Prompt, decoding: Decoding) -> Call:
    """Without `stop`, which a server would apply to the reasoning too."""
    settings = {name: getattr(decoding, name) for name in ("temperature", "top_p", "top_k")}
    return Call(read_completion, decoding.max_new_tokens, settings, as_messages(prompt))


def first_token(prompt: Prompt, options: Sequence[str], n_listed: int) -> Call:
    """The likeliest first tokens of a reply."""
    settings = _UNSCALED | {"logprobs": True, "top_logprobs": n_listed}
    read = partial(logprobs.read_top_list, options, opens_reply=True)
    return Call(read, 1, settings, as_messages(prompt))


def next_token(context: str, options: Sequence[str], n_listed: int) -> Call:
    """The likeliest tokens after a raw text, whose last spaces belong to them."""
    kept = context.rstrip(" ")
    read = partial(logprobs.read_top_list, [context[len(kept) :] + one for one in options])
    return Call(read, 1, _UNSCALED | {"logprobs": n_listed}, text=kept)


def echo(context: str, options: Sequence[str], keep_tokens: bool = False) -> Call:
    """The context is sent alone too, since only that shows which tokens are an option's."""
    texts = [context.rstrip(" "), *(context + option for option in options)]
    read = partial(logprobs.read_echo, texts, keep_tokens)
    return Call(read, 1, _UNSCALED | {"logprobs": 1, "echo": True}, text=texts)


def as_messages(prompt: Prompt) -> Messages:
    if isinstance(prompt, str):
        return [{"role": "user", "content": prompt}]
    return without_empty_prefill(prompt)
