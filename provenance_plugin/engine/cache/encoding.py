"""Records as JSON. Unlike a pickle, it can name nothing but the classes that are listed here."""

import base64
import json
from dataclasses import fields
from typing import Any

from ..core import records

_CLASSES = {
    kind.__name__: kind
    for kind in (
        records.Capture,
        records.Credit,
        records.Declaration,
        records.Encoding,
        records.FileInfo,
        records.Locator,
        records.PairFacts,
        records.Picture,
        records.Verdict,
    )
}


def encode(value: object) -> bytes:
    return json.dumps(value, default=_tagged).encode()


def decode(data: bytes) -> Any:
    """Every sequence comes back as a tuple."""
    return _restored(json.loads(data))


def _tagged(value: Any) -> dict[str, Any]:
    if isinstance(value, bytes):
        return {"bytes": base64.b64encode(value).decode()}
    if type(value).__name__ not in _CLASSES:
        raise TypeError(f"A cache cannot hold a {type(value).__name__}.")
    return {type(value).__name__: [getattr(value, field.name) for field in fields(value)]}


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_restored, value))
    if not isinstance(value, dict):
        return value
    ((name, content),) = value.items()
    return base64.b64decode(content) if name == "bytes" else _CLASSES[name](*_restored(content))
