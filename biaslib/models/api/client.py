"""Get one reply: word the request for this server, and retry what is worth retrying."""

import random
import threading
import time
from typing import Any, NamedTuple

import httpx2
import openai

from biaslib.errors import EndpointError
from biaslib.models.api import budget
from biaslib.models.api.completions import read_completion, textless
from biaslib.models.api.endpoint import OPENAI_HOST, Endpoint
from biaslib.models.api.faults import Fault, classify, provider_fault, wanted_wait
from biaslib.models.cache import Value
from biaslib.models.requests import Decoding, Messages, fold_system

_ATTEMPTS = {"rate": 7, "server": 5, "connect": 5}
_FIRST_WAIT_S = 0.5
_LONGEST_WAIT_S = 300
_CAPS = ("max_tokens", "max_completion_tokens")
_ENDINGS = {"filter": "filtered", "cap": "truncated"}  # errors that are a reply's outcome
_PLAIN_HEADERS = {
    *("accept", "accept-encoding", "connection", "content-length", "content-type"),
    *("host", "user-agent"),
}


class Abandoned(Exception):
    """The call was stopped before this request was sent."""


class _Retry(NamedTuple):
    cause: str
    message: str
    wait: float | None = None


class Client:
    """Threads share one, and with it what the server has rejected and how long it wants rest."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._key = endpoint.read_key()
        self._caps = _CAPS[::-1] if endpoint.provider == OPENAI_HOST else _CAPS
        self._rejected: set[str] = set()
        self._resume_at = 0.0
        self.reached = False
        self._openai = openai.OpenAI(
            api_key=self._key or "none",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(endpoint.timeout, connect=10),
            http_client=httpx2.Client(
                event_hooks={"request": [self._set_credentials]},
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
                trust_env=not endpoint.is_loopback,  # a proxy has no business with this machine
            ),
        )

    def close(self) -> None:
        self._openai.close()

    def reply(self, messages: Messages, decoding: Decoding, stopping: threading.Event) -> Value:
        failures, not_before = 0, 0.0
        while True:
            while (wait := max(not_before, self._resume_at) - time.monotonic()) > 0:
                if stopping.wait(wait):
                    break
            if stopping.is_set():
                raise Abandoned
            budget.spend()
            outcome = self._attempt(messages, decoding)
            if isinstance(outcome, dict):
                return outcome
            if outcome:
                failures += 1
                not_before = self._next_attempt(outcome, failures)
                if failures >= _ATTEMPTS[outcome.cause]:
                    problem = f"{outcome.message} ({failures} attempts)"
                    return textless("error", problem) | {"passing": True}

    def _next_attempt(self, retry: _Retry, failures: int) -> float:
        if retry.cause == "connect" and failures >= (_ATTEMPTS["connect"] if self.reached else 2):
            raise EndpointError(
                f"Cannot connect to {self._endpoint.base_url} ({retry.message}). Check base_url "
                "and the network, and that the server is running."
            )
        if (retry.wait or 0) > _LONGEST_WAIT_S:
            raise EndpointError(
                f"{self._endpoint.host} asks for a wait of {retry.wait:.0f} s. Run again after "
                f"that: the replies so far are cached. It said: {retry.message}"
            )
        backoff = _FIRST_WAIT_S * 2 ** (failures - 1) * random.uniform(0.75, 1)
        if retry.wait is None or not retry.wait >= 0:
            return time.monotonic() + backoff
        self._resume_at = max(self._resume_at, time.monotonic() + retry.wait)
        return self._resume_at

    def _attempt(self, messages: Messages, decoding: Decoding) -> Value | _Retry | None:
        """None means that the server objected to something that can be worded another way."""
        fold = "system" in self._rejected and any(m["role"] == "system" for m in messages)
        messages, fields = fold_system(messages) if fold else messages, self._fields(decoding)
        body = {"model": self._endpoint.model, "messages": messages, **fields}
        try:
            response = self._openai.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return self._after_silence(error.__cause__)
        self.reached = True
        passed_on = provider_fault(response.text) if response.is_success else None
        if response.is_success and not passed_on and (value := read_completion(response.text)):
            if self._key and len(self._key) > 11:  # a shorter one could be a word of the reply
                value = {k: self._redact(v) if isinstance(v, str) else v for k, v in value.items()}
            return value | {"system_folded": True} if fold else value

        status, text = passed_on or (response.status_code, response.text)
        wait = wanted_wait(response.headers, text)
        fault = classify(status, text, fields, will_pass=wait is not None)
        said = f"HTTP {response.status_code}: {self._redact(fault.message)[:300]}"
        if fault.cause in ("rate", "server"):
            return _Retry(fault.cause, said, wait)
        if fault.cause in _ENDINGS:
            return textless(_ENDINGS[fault.cause]) | {"finish_reason": said}
        if self._can_reword(fault, messages):
            self._rejected.add(fault.field or "system")
            return None
        if fault.cause in ("prompt", "system"):
            return textless("error", said)
        raise EndpointError(self._advice(fault, status, said))

    def _fields(self, decoding: Decoding) -> dict[str, Any]:
        """Without `stop`, which a server would apply to the reasoning too."""
        fields = {
            self._caps[self._caps[0] in self._rejected]: decoding.max_new_tokens,
            "temperature": decoding.temperature,
            "top_p": decoding.top_p,
            "top_k": decoding.top_k,
            **self._endpoint.fields,
        }
        return {field: value for field, value in fields.items() if value is not None}

    def _can_reword(self, fault: Fault, messages: Messages) -> bool:
        """The cap has two names, and folding is recorded."""
        if fault.cause == "system":
            return any(message["role"] == "system" for message in messages)
        return fault.field == self._caps[0] and fault.unknown_field

    def _after_silence(self, cause: BaseException | None) -> Value | _Retry:
        problem = self._redact(f"{type(cause).__name__}: {cause}")
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return _Retry("connect", problem)
        if isinstance(cause, httpx2.ReadTimeout):  # the server may be at work, and would bill twice
            late = f"No reply in {self._endpoint.timeout:g} s. Raise `timeout`."
            return textless("error", late) | {"passing": True}
        return _Retry("server", problem)

    def _advice(self, fault: Fault, status: int, said: str) -> str:
        model, host, url = self._endpoint.model, self._endpoint.host, self._endpoint.base_url
        if fault.cause == "key":  # these messages quote parts of the key, so they are left out
            variables = " or ".join(self._endpoint.key_variables)
            if variables:
                return (
                    f"{host} rejects the key in {variables} (HTTP {status}). Check that it is "
                    f"current, and may use {model}."
                )
            return (
                f"{host} wants a key (HTTP {status}), and none was sent. Put its key in an "
                "environment variable, and name that in the model: "
                f"{{name: 'openai:{model}', api_key_env: MY_KEY}}."
            )
        if fault.field == "temperature":
            remedy = (
                "Choose one that it takes (for reasoning models, temperature=1), or leave it to "
                "the server with extra_body={'temperature': None}."
            )
        else:
            remedy = (
                f"Change {'max_new_tokens' if fault.field in _CAPS else 'it, or leave it out'}."
            )
        advice = {
            "access": f"{host} denies access to {model}. Check the key (or give api_key_env), "
            "and what the account may use.",
            "model": f"{host} does not serve {model!r}. Choose an id from {url}/models.",
            "quota": f"The quota at {host} is used up. Add credit or wait, and run again: the "
            "replies so far are cached.",
            "address": f"There is no chat API at {url}. Check base_url; most end in /v1.",
            "setting": f"{model} rejects the setting {fault.field}. {remedy}",
        }
        return f"{advice[fault.cause]} The server said: {said}"

    def _set_credentials(self, request: httpx2.Request) -> None:
        """The openai package adds headers from OPENAI_* variables, whatever the host."""
        if self._endpoint.provider != OPENAI_HOST:
            for header in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[header]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text
