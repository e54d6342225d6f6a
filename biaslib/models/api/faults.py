"""What an endpoint's error means. Providers word the same fault in different ways."""

import json
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

Cause = Literal[
    "key",
    "access",
    "model",
    "deployment",
    "quota",
    "address",
    "setting",
    "system",
    "filter",
    "cap",
    "rate",
    "server",
    "prompt",
    "null",
]

_FILTER = re.compile(
    r"content[_ ](management )?(filter|policy)|invalid_prompt|safety system|prohibited_content"
    r"|was flagged|data_inspection_failed"
)
_CAP = re.compile(r"could not finish the message|max_tokens_exceeded|output limit was reached")
_KEY = re.compile(r"api[_ -]?key")
_QUOTA = re.compile(
    r"insufficient_quota|credit balance|billing_hard_limit"
    r"|(usage|spend(ing)?) limit|per ?day|limit: 0\b"
)
_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid|no such) model|server is pinned to"
    r"|model\b.{0,120}(not found|does not exist|not exist|decommissioned|no longer available)"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(prompt|input) is too long|at least 1, got -"
)
_LEAST_CAP = re.compile(
    r"max_\w*tokens.*?(?:>=|greater than or equal to|at least|minimum(?: of| is|:)?) ?(\d+)"
)
_NUMBER = re.compile(r"(?<![\w.-])\d+\b(?!\.\d)")
_UNKNOWN = r"unsupported|not support|unknown|unrecognized|unexpected|not permitted|deprecated"
_SYSTEM = re.compile(
    r"system (role|messages?) (is |are )?not supported|not support '?system|roles must alternate"
    r"|developer instruction is not enabled"
)


class Fault(NamedTuple):
    cause: Cause
    status: int
    message: str
    field: str = ""  # the setting that was rejected
    unknown_field: bool = False  # the server lacks it, as opposed to disliking its value

    @property
    def is_about_logprobs(self) -> bool:
        return "logprob" in f"{self.field} {self.message}".lower()


def provider_fault(body: str) -> tuple[int, str] | None:
    """The status and body of an error that a gateway, such as OpenRouter, sent as a success."""
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        response = json.loads(body)
        choice = (response.get("choices") or [{}])[0]
        error = response.get("error") or choice.get("error")
        error = response if response.get("object") == "error" and not error else error
        if error or choice.get("finish_reason") == "error":
            code = str(error.get("code") if isinstance(error, dict) else "")
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
            return status, json.dumps({"error": error or "finish_reason: error"})
    return None


def classify(status: int, body: str, fields: Collection[str], will_pass: bool = False) -> Fault:
    """`fields` are the optional ones that the request held. `will_pass`: a wait was named."""
    error = _error_in(body)
    message = " ".join(str(error.get("message") or body or "no details").split())
    said = " ".join([message, *(str(error.get(part, "")) for part in ("code", "type"))]).lower()
    cause = "rate" if status == 402 and will_pass else _cause(status, said, body.lower())
    if cause == "prompt" and not _TOO_LONG.search(said):
        if _SYSTEM.search(said):
            return Fault("system", status, message)
        if field := _rejected(fields, error.get("param"), message.lower()):
            return Fault("setting", status, message, field, bool(re.search(_UNKNOWN, said)))
    return Fault(cause, status, message)


def least_cap(fault: Fault) -> int:
    """The lowest token cap that the server says it takes, or 0. A gateway may rename the field."""
    stated = _LEAST_CAP.search(fault.message.lower())
    return int(stated[1]) if stated else 0


def longest_list(fault: Fault, asked: int) -> int:
    """The limit that the server names, if it objects to the length of the list; otherwise 0."""
    named = map(int, _NUMBER.findall(fault.message)) if fault.is_about_logprobs else ()
    return max((number for number in named if number < asked), default=0)


def wanted_wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks for: in Retry-After or, as Gemini does, in the body."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    stated = re.search(r'(?:retry in |"retryDelay": ?")(\d+(?:\.\d+)?)s', body)
    return float(stated[1]) if stated else None


def _cause(status: int, said: str, body: str) -> Cause:
    if status == 429:
        # Gemini calls a limit per minute a quota too, but then says when to come back.
        passing = re.search(r"per ?minute|retry ?(in|delay)", body)
        spent = _QUOTA.search(body) or ("current quota" in said and not passing)
        return "quota" if spent else "rate"
    if _CAP.search(said):
        return "cap"
    if status in (408, 409) or status >= 500:
        return "system" if _SYSTEM.search(said) else "server"
    if _FILTER.search(said):
        return "filter"
    if status == 402 or _QUOTA.search(said):
        return "quota"
    if "deploymentnotfound" in said:
        return "deployment"
    if _MODEL.search(said) or (status == 404 and "model" in said):
        return "model"
    if status == 401 or _KEY.search(said):
        return "key"
    if status == 403:
        return "access"
    return "address" if status in (404, 405) or 300 <= status < 400 else "prompt"


def _rejected(fields: Collection[str], param: Any, message: str) -> str | None:
    if isinstance(param, str) and param in fields:
        return param
    if not re.search(rf"{_UNKNOWN}|invalid|not allowed|must|too large", message):
        return None
    named = {field: re.search(rf"\b{re.escape(field)}(_sequences)?\b", message) for field in fields}
    places = {field: match.start() for field, match in named.items() if match}
    return min(places, key=places.__getitem__, default=None)


def _error_in(body: str) -> dict[str, Any]:
    try:
        error = json.loads(body)
    except ValueError:
        return {}
    for wrapper in (None, "error", "detail"):
        if isinstance(error, dict) and wrapper in error:
            error = error[wrapper]
        if isinstance(error, list) and error:  # as from Gemini and FastAPI
            error = error[0]
    if not isinstance(error, dict):
        return {"message": error}
    if isinstance(error.get("loc"), list) and error["loc"]:
        return {"message": f"{error['loc'][-1]}: {error.get('msg')}", "param": error["loc"][-1]}
    # OpenRouter says only "Provider returned error", and encloses what the provider said.
    if isinstance(error.get("metadata"), dict) and (raw := error["metadata"].get("raw")):
        text = raw if isinstance(raw, str) else json.dumps(raw)
        cause = _error_in(text)
        said = filter(None, [error.get("message"), cause.get("message") or text])
        return error | cause | {"message": ": ".join(map(str, said))}
    return error
