"""Stored texts that only their own request opens, since a reply can quote its prompt's data.

Such a row is filed under a hash of its key, and enciphered with the key itself.
"""

import json
import zlib
from base64 import b64decode, b64encode
from hashlib import sha256, shake_128
from typing import Any

_TEXTS = {"raw", "text", "tokens", "sentences"}
_LEFT_OPEN = {"served_model"}  # for `biaslib cache forget` and `import`


def alias(key: bytes) -> bytes:
    return sha256(key).digest()


def is_hidden(stored: str) -> bool:
    return stored.startswith('{"hidden":')  # a row's fields are sorted


def hide(key: bytes, value: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """The row to store in place of this one, which is the same if it holds no text."""
    if _TEXTS.isdisjoint(value):
        return key, value
    hidden = b64encode(_cipher(key, zlib.compress(json.dumps(value).encode()))).decode()
    return alias(key), {name: value[name] for name in _LEFT_OPEN & set(value)} | {"hidden": hidden}


def reveal(key: bytes, value: dict[str, Any]) -> dict[str, Any]:
    if "hidden" not in value:
        return value
    return json.loads(zlib.decompress(_cipher(key, b64decode(value["hidden"]))))


def _cipher(key: bytes, content: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(content, shake_128(key).digest(len(content)), strict=True))
