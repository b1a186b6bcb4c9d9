"""The PROVENANCE setting."""

import base64
import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver

from .engine.networks.weights import SHIPPED, Weights

DEFAULTS: dict[str, Any] = {
    "SOURCES": [],
    "FOLDERS": {},
    "INBOXES": {},
    "IIIF": {},
    "METHOD": "default",
    "WEIGHTS_DIR": SHIPPED,
    "TRUNK_DIR": None,
    "DEVICE": "auto",
    "GPU_QUEUE": None,
    "LEASE_SECONDS": 30,
    "TIME_LIMIT_SECONDS": 600,
    "SITE_URL": "",
    "EMAIL_TO": [],
    "DIGEST_MINUTES": 60,
    "WEBHOOKS": [],
}


@dataclass(frozen=True)
class Webhook:
    url: str
    secret: str = field(repr=False)

    @property
    def key(self) -> str:
        """Names it in the database without giving away a token in its URL."""
        return hashlib.sha256(self.url.encode()).hexdigest()

    @property
    def signing_key(self) -> bytes:
        """Standard Webhooks writes a key as `whsec_` and its Base64. Any other secret gives an empty key."""
        prefix, _, encoded = str(self.secret).partition("_")
        encoded = encoded.rstrip("=")
        try:
            key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            return b""
        return key if prefix == "whsec" else b""


@dataclass(frozen=True)
class Config:
    sources: tuple[str, ...]
    method: str
    weights: Weights
    device: str
    gpu_queue: str | None
    lease_seconds: float
    time_limit_seconds: float
    site_url: str
    email_to: tuple[str, ...]
    digest_minutes: float
    webhooks: tuple[Webhook, ...]


def given_settings() -> dict[str, Any]:
    given = getattr(settings, "PROVENANCE", {})
    return DEFAULTS | (given if isinstance(given, dict) else {})


@cache
def config() -> Config:
    """A value of the wrong shape counts as absent, so that the system checks get to report it."""
    values = given_settings()

    def listed(key: str, kind: type) -> tuple[Any, ...]:
        items = values[key] if isinstance(values[key], list | tuple) else ()
        return tuple(item for item in items if isinstance(item, kind))

    trunk = values["TRUNK_DIR"]
    return Config(
        sources=listed("SOURCES", str),
        method=values["METHOD"],
        weights=Weights(Path(values["WEIGHTS_DIR"] or SHIPPED), Path(trunk) if trunk else None),
        device=values["DEVICE"],
        gpu_queue=values["GPU_QUEUE"],
        lease_seconds=values["LEASE_SECONDS"],
        time_limit_seconds=values["TIME_LIMIT_SECONDS"],
        site_url=str(values["SITE_URL"] or "").rstrip("/"),
        email_to=listed("EMAIL_TO", str),
        digest_minutes=values["DIGEST_MINUTES"],
        webhooks=tuple(
            Webhook(hook.get("URL", ""), hook.get("SECRET", "")) for hook in listed("WEBHOOKS", dict)
        ),
    )


@receiver(setting_changed)
def _forget_config(setting: str, **kwargs: Any) -> None:
    if setting == "PROVENANCE":
        config.cache_clear()
