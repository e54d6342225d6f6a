"""Get one reply: word the request for this server, and retry what is worth retrying."""

import random
import threading
import time
from typing import NamedTuple

import httpx2
import openai

from biaslib.errors import EndpointError
from biaslib.models.api import budget
from biaslib.models.api.calls import CAPS, Call
from biaslib.models.api.completions import textless
from biaslib.models.api.endpoint import AZURE, OPENAI_HOST, Endpoint
from biaslib.models.api.faults import ENDINGS, Fault, classify, provider_fault, wanted_wait
from biaslib.models.api.logprobs import NoLogprobs
from biaslib.models.cache import Value
from biaslib.models.requests import fold_system

_ATTEMPTS = {"rate": 7, "server": 5, "connect": 5}
_FIRST_WAIT_S = 0.5
_LONGEST_WAIT_S = 300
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

    def send(self, call: Call, stopping: threading.Event) -> Value:
        failures, not_before = 0, 0.0
        while True:
            while (wait := max(not_before, self._resume_at) - time.monotonic()) > 0:
                if stopping.wait(wait):
                    break
            if stopping.is_set():
                raise Abandoned
            budget.spend()
            try:
                outcome = self._attempt(call)
            except NoLogprobs as error:
                raise NoLogprobs(
                    f"{self._endpoint.label} at {self._endpoint.host} gives no log-probabilities. "
                    f"{error} Read its replies, with answer_mode generate or auto, or choose a "
                    "local model. Some models give them only with reasoning_effort: none."
                ) from None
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

    def _attempt(self, call: Call) -> Value | _Retry | None:
        """None means that the server objected to something that can be worded another way."""
        rejected = set(self._rejected)
        if fold := "system" in rejected and _has_system(call):
            call = call._replace(messages=fold_system(call.messages or []))
        body = call.body(self._endpoint, rejected)
        try:
            response = self._openai.post(call.path, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return self._after_silence(error.__cause__)
        self.reached = True
        passed_on = provider_fault(response.text) if response.is_success else None
        if response.is_success and not passed_on and (value := call.read(response.text)):
            if self._key and len(self._key) > 11:  # a shorter one could be a word of the reply
                value = {k: self._redact(v) if isinstance(v, str) else v for k, v in value.items()}
            return value | {"system_folded": True} if fold else value

        status, text = passed_on or (response.status_code, response.text)
        wait = wanted_wait(response.headers, text)
        fault = classify(status, text, call.fields(self._endpoint, rejected), wait is not None)
        said = f"HTTP {response.status_code}: {self._redact(fault.message)[:300]}"
        if fault.cause in ("rate", "server"):
            return _Retry(fault.cause, said, wait)
        if fault.cause == "cap" and "logprobs" in call.settings:  # it must think before it answers
            raise NoLogprobs(f"The server said: {said}")
        if fault.cause in ENDINGS:
            return textless(ENDINGS[fault.cause]) | {"finish_reason": said}
        if "logprobs" in call.settings and "logprob" in f"{fault.field} {fault.message}".lower():
            shorter = " A shorter list, set by top_logprobs, may do." * ("max" in said.lower())
            raise NoLogprobs(f"The server said: {said}{shorter}")
        if self._can_reword(fault, call):
            self._rejected.add(fault.field or "system")
            return None
        if fault.cause in ("prompt", "system"):
            return textless("error", said)
        raise EndpointError(self._advice(fault, status, said))

    def _can_reword(self, fault: Fault, call: Call) -> bool:
        """The cap has two names, and folding is recorded."""
        if fault.cause == "system":
            return _has_system(call)
        return fault.field == call.cap_field(self._endpoint) and fault.unknown_field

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
                f"{{'name': 'openai:{model}', 'api_key_env': 'MY_KEY'}}."
            )
        if fault.field == "temperature":
            remedy = (
                "A reasoning model may take one only with its reasoning off: give the model as "
                f"{{'name': 'openai:{model}', 'reasoning_effort': 'none'}}. Or leave it to the "
                "server, with 'extra_body': {'temperature': None} in that mapping; YAML has null "
                "for None. These are also arguments of load_model."
            )
        else:
            remedy = f"Change {'max_new_tokens' if fault.field in CAPS else 'it, or leave it out'}."
        advice = {
            "access": f"{host} denies access to {model}. Check the key (or give api_key_env), "
            "and what the account may use.",
            "model": f"{host} does not serve {model!r}. It may have been retired. Choose an id "
            f"from {url}/models.",
            "deployment": f"{host} has no deployment called {model!r}. {AZURE}",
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


def _has_system(call: Call) -> bool:
    return any(message["role"] == "system" for message in call.messages or ())
