"""Write uncached requests in OpenAI's Batch format, and read the returned files into the cache.

A line's `custom_id` holds its scope's fingerprint, its cache key, and its file's mark and length.
So an import needs only the cache that wrote the file, and can tell what did not come back.
"""

import base64
import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from biaslib.captions import counted
from biaslib.errors import InputError
from biaslib.models.api import calls
from biaslib.models.api.completions import read_completion, textless
from biaslib.models.api.endpoint import CAPS, OTHER_CAP, PREFIX, Endpoint, make_endpoint
from biaslib.models.api.faults import ENDINGS, Fault
from biaslib.models.api.logprobs import may_lack_a_spelling, read_top_list
from biaslib.models.cache import Cache, Value, canonical
from biaslib.models.replies import is_blank
from biaslib.models.requests import Decoding

SUFFIX = ".jsonl"
_MOST_LINES, _MOST_BYTES = 50_000, 190_000_000  # OpenAI takes 200 MB
_ID = re.compile(r"([0-9a-f]{8})-([\w-]{43})-([0-9a-f]{4})-(\d+)", re.ASCII)


class Writer:
    """A file takes one model, so further ones are numbered, as are the parts of a large batch."""

    def __init__(self, file: Path, budget: int | None) -> None:
        if file.suffix != SUFFIX:
            raise InputError(f"A batch file's name ends in {SUFFIX}, unlike {file}.")
        for taken in [file] if file.exists() else file.parent.glob(f"{file.stem}.part*{SUFFIX}"):
            raise InputError(f"{taken} exists already. Choose another name, or remove it.")
        self._file, self._cache = file.absolute(), Cache()  # a notebook runs at the project root
        self._endpoints: dict[str, Endpoint] = {}  # by the fingerprint of a scope
        self._lines: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by model
        self._sizes: Counter[str] = Counter()
        self._room = math.inf if budget is None else budget
        self.written: list[str] = []

    def add(self, scope: Value, key: bytes, request: Any) -> bool:
        """False for a request that the format or the budget cannot hold."""
        if not self._room or not (call := _call(scope, request)):
            return False
        self._room -= 1
        if (fingerprint := _fingerprint(scope)) not in self._endpoints:
            self._endpoints[fingerprint] = _endpoint(scope["model"])
            self._cache.store(scope, {})
        endpoint = self._endpoints[fingerprint]
        name = f"{endpoint.model} at {endpoint.host}"
        body = json.dumps(call.body(endpoint))
        if len(self._lines[name]) == _MOST_LINES or self._sizes[name] + len(body) > _MOST_BYTES:
            self._write(name)
        short = base64.urlsafe_b64encode(key).decode().rstrip("=")
        self._lines[name].append((f"{fingerprint}-{short}", body))
        self._sizes[name] += len(body) + 150  # with the rest of its line
        return True

    def close(self) -> None:
        for name in list(self._lines):
            self._write(name)

    def _write(self, name: str) -> None:
        lines, number = self._lines.pop(name), len(self.written) + 1
        del self._sizes[name]
        file = self._file.with_suffix(f".part{number}{SUFFIX}") if number > 1 else self._file
        mark = hashlib.sha256("".join(start for start, _ in lines).encode()).hexdigest()[:4]
        text = "".join(
            f'{{"custom_id": "{start}-{mark}-{len(lines)}", "method": "POST", '
            f'"url": "/v1{calls.CHAT}", "body": {body}}}\n'
            for start, body in lines
        )
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8", newline="\n")
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error}. Choose another place.") from None
        self.written.append(f"Wrote {counted(len(lines), 'request')} for {name} to {file}.")


def merge(files: Sequence[Path]) -> str:
    """Store the replies in a batch's output and error files. What the cache has already stays."""
    cache = Cache()
    scopes = {_fingerprint(scope): scope for scope in cache.scopes()}
    values: dict[str, dict[bytes, Value]] = defaultdict(dict)
    returned: dict[tuple[str, int], set[bytes]] = defaultdict(set)
    errors: dict[bytes, str] = {}
    n_damaged = 0
    for file, line in _lines(files):
        if not (parts := _ID.fullmatch(str(line.get("custom_id")))):
            n_damaged += 1
            continue
        if parts[1] not in scopes:
            raise InputError(
                f"{file} answers a batch that this cache did not write. Set BIASLIB_CACHE to the "
                "one that did, or repeat the same `--batch` command here first."
            )
        key, value = base64.urlsafe_b64decode(parts[2] + "="), _value(scopes[parts[1]], line)
        returned[parts[3], int(parts[4])].add(key)
        if "error" in value or is_blank(value):
            errors[key] = value.get("error", "The reply is blank.")
        if "error" not in value and (key not in values[parts[1]] or not is_blank(value)):
            values[parts[1]][key] = value
    n_new = sum(cache.store(scopes[name], own, _is_flawed) for name, own in values.items())
    good = {key for own in values.values() for key, value in own.items() if not is_blank(value)}
    failures = Counter(error for key, error in errors.items() if key not in good)
    n_missing = sum(length - len(keys) for (_, length), keys in returned.items())
    sentences = [f"Read {len(good):,} replies into the cache; {min(n_new, len(good)):,} are new."]
    for error, _ in failures.most_common(1):
        sentences.append(f"Failed: {failures.total():,}, most often with: {error}")
    sentences += [f"Damaged lines: {n_damaged:,}."] * bool(n_damaged)
    sentences += [f"Not in these files: {counted(n_missing, 'request')}."] * bool(n_missing)
    if failures or n_missing:
        sentences.append("The next `--batch`, or a plain run, asks for those again.")
    return "\n".join(sentences)


def _lines(files: Sequence[Path]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """A damaged line is empty, so that a cut download loses no other."""
    for file in files:
        try:
            rows = [_parsed(line) for line in file.read_bytes().splitlines() if line.strip()]
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        ours = [row for row in rows if _ID.fullmatch(str(row.get("custom_id")))]
        if rows and not any("response" in row or "error" in row for row in ours):
            what = "holds a batch's requests" if ours else "answers no batch of biaslib's"
            raise InputError(f"{file} {what}. Give the output or error file as it was returned.")
        yield from ((file, row) for row in rows)


def _parsed(line: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(row := json.loads(line), dict):
            return row
    return {}


def _value(scope: Value, line: dict[str, Any]) -> Value:
    response = line.get("response") if isinstance(line.get("response"), dict) else None
    status, body = (response or {}).get("status_code", 200), (response or {}).get("body")
    text = json.dumps(body or {"error": line.get("error") or "The line has no response."})
    options = scope["settings"].get("options")
    read = partial(read_top_list, options, opens_reply=True) if options else read_completion
    outcome = calls.outcome_of(read, status if isinstance(status, int) else 500, text, CAPS)
    if not isinstance(outcome, Fault):
        return outcome
    said = outcome.message[:300]
    if outcome.cause == "filter" or (outcome.cause in ENDINGS and not options):
        return textless(ENDINGS[outcome.cause]) | {"finish_reason": said}
    is_misnamed = outcome.field == "max_tokens" and outcome.unknown_field
    return textless("error", f"{said} {OTHER_CAP}" if is_misnamed else said)


def _is_flawed(stored: Value) -> bool:
    return is_blank(stored) or may_lack_a_spelling(stored)


def _call(scope: Value, request: Any) -> calls.Call | None:
    settings = scope["settings"]
    if scope["operation"] == "generate":
        return calls.reply(request[0], Decoding(**settings))
    if scope["operation"] == "score_options" and "route" not in settings:
        return calls.first_token(request, settings["options"], settings["top_logprobs"])
    return None


def _endpoint(model: Value) -> Endpoint:
    name = PREFIX + model["api_model"]
    return make_endpoint(name, model["endpoint"], extra_body=model.get("fields"))


def _fingerprint(scope: Value) -> str:
    return hashlib.sha256(canonical(scope).encode()).hexdigest()[:8]
