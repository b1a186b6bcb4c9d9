"""The PROVENANCE setting."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver

from .engine.networks.weights import SHIPPED, Weights

DEFAULTS: dict[str, Any] = {"SOURCES": [], "METHOD": "default", "WEIGHTS_DIR": SHIPPED, "TRUNK_DIR": None}


@dataclass(frozen=True)
class Config:
    sources: tuple[str, ...]
    method: str
    weights: Weights


@cache
def config() -> Config:
    given = getattr(settings, "PROVENANCE", {})
    values = DEFAULTS | (given if isinstance(given, dict) else {})  # the system checks report anything else
    trunk = values["TRUNK_DIR"]
    return Config(
        sources=tuple(values["SOURCES"] or ()),
        method=values["METHOD"],
        weights=Weights(Path(values["WEIGHTS_DIR"]), Path(trunk) if trunk else None),
    )


@receiver(setting_changed)
def _forget_config(setting: str, **kwargs: Any) -> None:
    if setting == "PROVENANCE":
        config.cache_clear()
