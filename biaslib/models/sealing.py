"""Store a text's tokens so that only that text opens them, since a pack must not spell it out."""

import base64
import json
from hashlib import shake_128


def seal(tokens: list[str], text: str) -> str:
    return base64.b64encode(_flip(json.dumps(tokens).encode(), text)).decode()


def unseal(sealed: str, text: str) -> list[str]:
    return json.loads(_flip(base64.b64decode(sealed), text))


def _flip(content: bytes, text: str) -> bytes:
    pad = shake_128(json.dumps(text).encode()).digest(len(content))
    return bytes(a ^ b for a, b in zip(content, pad, strict=True))
