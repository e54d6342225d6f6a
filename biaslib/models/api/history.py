"""What an endpoint's replies show together, and none of them shows alone."""

import shlex
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from biaslib.errors import BudgetExceeded, EndpointError, MissingPrerequisite
from biaslib.models import dry_run, replay
from biaslib.models.api.endpoint import PREFIX, Endpoint
from biaslib.models.cache import Cache, Outdated, Value, canonical, request_keys
from biaslib.models.replies import is_blank, template_opens_reasoning

OPENS_REASONING = "opens_reasoning"  # the name of a record


class History:
    """One for each loaded model. Its threads share it."""

    def __init__(self, endpoint: Endpoint, cache: Cache) -> None:
        self._endpoint = endpoint
        self._cache = cache
        self._turn = threading.Lock()
        self._is_offline = replay.is_on()
        self.served_models: list[str] = []  # at most one

    def check(self, reply: Value) -> None:
        """Refuse a reply of another served model than the one before."""
        served = reply.get("served_model")
        if not served or served in self.served_models:
            return
        if reply.get("status") in ("error", "filtered") or is_blank(reply):  # no model wrote these
            return
        with self._turn:
            self.served_models = [first] = self.served_models or [served]
        if served != first:
            name = PREFIX + self._endpoint.model
            raise EndpointError(
                f"{self._endpoint.host} has served {name} as both {first!r} and {served!r}, so a "
                "difference between the two models would read as one between groups. Name a model "
                f"that does not change, such as {PREFIX}{served}. Or run `biaslib cache forget "
                f"{shlex.quote(name)}` and start again, to ask for all the replies anew."
            )

    def renewing_blanks(
        self, ask: Callable[[Outdated], list[Value]], scope: Value, requests: Sequence[Any]
    ) -> list[Value]:
        """Blank replies are asked for again. Where that fails, a whole cache still replays."""
        if self._is_offline:
            return ask(None)
        try:
            return ask(is_blank)
        except (BudgetExceeded, EndpointError, MissingPrerequisite) as error:
            keys = request_keys(scope, requests)
            stored = self._cache.peek(keys)
            n_blank = sum(map(is_blank, stored.values()))
            if len(stored) < len(set(keys)) or not n_blank:
                raise
            cause = str(error)
        self._is_offline, replies = True, ask(None)
        warnings.warn(
            f"{n_blank:,} cached replies of {self._endpoint.label} are blank, and could not be "
            f"asked for again. {cause}",
            stacklevel=4,
        )
        return replies

    def opens_reasoning(self, replies: list[Value]) -> bool:
        """Whether the server's chat template opens the reasoning, by these replies or earlier."""
        name = OPENS_REASONING, canonical(self._endpoint.key())
        recorded = (self._cache.recall(*name) or {}).get("answer", False)
        shown = None if dry_run.current else template_opens_reasoning(replies)
        if shown not in (None, recorded):
            self._cache.remember(*name, value={"answer": shown})
        return recorded if shown is None else shown
