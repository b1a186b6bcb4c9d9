"""System checks; docs/settings.md lists their ids."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks

from .conf import DEFAULTS
from .engine.records import MethodName
from .sources import BadSource, Source

_EXAMPLE = 'Write PROVENANCE = {"SOURCES": ["gallery.Photo.image"]}.'


@checks.register("provenance")
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    return list(_mistakes(getattr(settings, "PROVENANCE", {})))


def _mistakes(setting: object) -> Iterator[checks.CheckMessage]:
    if not isinstance(setting, dict) or not isinstance(setting.get("SOURCES", []), list | tuple):
        yield checks.Error(
            "PROVENANCE must be a dict, and its SOURCES a list.", _EXAMPLE, id="provenance.E001"
        )
        return
    for key in sorted(setting.keys() - DEFAULTS.keys()):
        yield checks.Error(
            f"PROVENANCE has no option {key!r}.",
            f"The options are {', '.join(DEFAULTS)}.",
            id="provenance.E002",
        )
    if not setting.get("SOURCES"):
        yield checks.Warning(
            "PROVENANCE names no file field, so nothing is analysed.", _EXAMPLE, id="provenance.W001"
        )
    if setting.get("METHOD", MethodName.DEFAULT) not in list(MethodName):
        yield checks.Error(
            "PROVENANCE['METHOD'] names no method.",
            f"The methods are {', '.join(MethodName)}.",
            id="provenance.E004",
        )
    for label in setting.get("SOURCES", []):
        try:
            Source.named(label)
        except BadSource as error:
            yield checks.Error(f"In PROVENANCE['SOURCES'], {error}", _EXAMPLE, id="provenance.E003")
