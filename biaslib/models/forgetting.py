"""Remove one model's results from the cache."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from biaslib.errors import InputError, suggest
from biaslib.models.api.endpoint import PREFIX, check_url
from biaslib.models.api.history import OPENS_REASONING
from biaslib.models.cache import Cache, Value, canonical
from biaslib.models.cache_files import model_name
from biaslib.paths import from_root, portable

_SERVED = "coalesce(json_extract(value, '$.served_model'), '')"


@dataclass
class Removal:
    """What `biaslib cache forget` has found. Nothing changes until `carry_out`."""

    counts: Counter[str] = field(default_factory=Counter)
    groups: list[tuple[int, str]] = field(default_factory=list)  # a scope, and a served id or ""
    endpoints: set[str] = field(default_factory=set)

    def describe(self) -> str:
        lines = [f"{count:>12,}  {what}" for what, count in self.counts.most_common()]
        paid = ["A later run sends these API requests again."] * bool(self.endpoints)
        head = f"This will remove {self.counts.total():,} results from {Cache().path}:"
        return "\n".join([head, *lines, *paid])

    def carry_out(self) -> str:
        with Cache().connect() as db:
            db.execute("PRAGMA secure_delete = ON")  # the request fields may hold what is private
            with db:
                query = f"DELETE FROM results WHERE scope = ? AND {_SERVED} = ?"
                removed = db.executemany(query, self.groups).rowcount
                db.executemany(
                    "DELETE FROM scopes WHERE id = ?1 AND id NOT IN "
                    "(SELECT scope FROM results WHERE scope = ?1)",
                    {(scope,) for scope, _ in self.groups},
                )
                names = [(canonical([OPENS_REASONING, one]),) for one in self.endpoints]
                db.executemany("DELETE FROM records WHERE name = ?", names)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return f"Removed {removed:,} results."


def find(name: str, base_url: str | None = None) -> Removal:
    """`name` is a model's name, as in a parameter or in `cache info`, or a served id."""
    cache, removal, present = Cache(), Removal(), set()
    names, endpoint = _spellings(name, cache), base_url and check_url(base_url)
    query = (
        f"SELECT id, description, {_SERVED} AS served, count(key) "
        "FROM scopes LEFT JOIN results ON id = scope GROUP BY id, served"
    )
    with cache.connect() as db:
        groups = db.execute(query).fetchall()
    for scope_id, description, served, count in groups:
        scope = json.loads(description)
        model = scope["model"] if isinstance(scope.get("model"), dict) else {}
        own = _names(model, served)
        present.update(own[:1])
        if names.isdisjoint(own) or (endpoint and endpoint != model.get("endpoint")):
            continue
        what = f"{scope.get('operation')} by {model_name(model)}"
        if "endpoint" in model:
            what += f" at {model['endpoint']}" + f", served as {served}" * bool(served)
            removal.endpoints.add(canonical(model))
        removal.counts += Counter({what: count})
        removal.groups.append((scope_id, served))
    if not removal.groups:
        advice = suggest(name, present) if present else "It is empty; check BIASLIB_CACHE."
        place = f" at {endpoint}" if endpoint else ""
        raise InputError(f"The cache has no results of {name}{place}. {advice}")
    return removal


def _spellings(name: str, cache: Cache) -> set[str]:
    """The cache knows a folder by its content, and has a record of that."""
    names = {name}
    with suppress(RuntimeError):  # a "~" that is no user's
        for folder in (Path(name).expanduser(), from_root(name)):
            if record := cache.recall("folder", portable(folder)):
                names.add(record["revision"])
    return names


def _names(model: Value, served: str) -> list[str]:
    """The usual one first. A model with an adapter is another model, which the adapter names."""
    if "api_model" in model:
        ids = filter(None, [model["api_model"], served])
        return [prefix + one for one in ids for prefix in (PREFIX, "")]
    key = model.get("adapter") or model.get("weights") or model.get("tokenizer")
    return [key.partition("@")[0], key] if isinstance(key, str) else []
