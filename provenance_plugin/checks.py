"""System checks; docs/settings.md lists their ids."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core import checks
from django.core.checks import CheckMessage, Error
from django.db import connections, router

from .conf import DEFAULTS, config, given_settings
from .engine.core.errors import MissingWeights
from .engine.core.records import DeviceChoice, MethodName
from .models import Asset
from .queue.dispatch import has_broker
from .sources import ENTRY_KINDS, BadSource, FieldSource, entry_sources, field_sources, storage_roots
from .sources.folders import FolderSource

_EXAMPLE = 'Write PROVENANCE = {"SOURCES": ["gallery.Photo.image"]}.'
_ENTRY_EXAMPLE = 'Give each a name and its options, as in {"scans": {"PATH": "/mnt/scans"}}.'
_SHORTEST_KEY_BYTES = 24  # as Standard Webhooks asks
_HOSTS_WITH_OWN_RULES = {"wagtail.images": ("wagtail", "AbstractImage"), "filer": ("filer", "File")}


@checks.register("provenance")
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    setting = getattr(settings, "PROVENANCE", {})
    if not isinstance(setting, dict):
        return [Error("PROVENANCE must be a dict.", _EXAMPLE, id="provenance.E001")]
    return list(_shapes(given_settings())) or [
        *_options(setting),
        *_sources(),
        *_entry_sources(),
        *_notifications(),
        *_database(),
    ]


def _shapes(values: dict[str, Any]) -> Iterator[CheckMessage]:
    for key, kind in {"SOURCES": str, "EMAIL_TO": str, "WEBHOOKS": dict}.items():
        if not isinstance(values[key], list | tuple) or not all(
            isinstance(item, kind) for item in values[key]
        ):
            yield Error(
                f"PROVENANCE[{key!r}] must be a list of {kind.__name__}.",
                "Put even a single one in [ ].",
                id="provenance.E001",
            )
    for key in (kind.setting for kind in ENTRY_KINDS):
        if not isinstance(values[key], dict):
            yield Error(f"PROVENANCE[{key!r}] must be a dict.", _ENTRY_EXAMPLE, id="provenance.E001")
    for key in ("LEASE_SECONDS", "TIME_LIMIT_SECONDS", "DIGEST_MINUTES"):
        if not isinstance(values[key], int | float) or values[key] <= 0:
            yield Error(
                f"PROVENANCE[{key!r}] must be a positive number.",
                f"The default is {DEFAULTS[key]}.",
                id="provenance.E001",
            )


def _options(setting: dict[str, Any]) -> Iterator[CheckMessage]:
    for key in sorted(setting.keys() - DEFAULTS.keys()):
        yield Error(
            f"PROVENANCE has no option {key!r}.",
            f"The options are {', '.join(DEFAULTS)}.",
            id="provenance.E002",
        )
    if config().method not in list(MethodName):
        yield Error(
            "PROVENANCE['METHOD'] names no method.",
            f"The methods are {', '.join(MethodName)}.",
            id="provenance.E004",
        )
    if config().device not in list(DeviceChoice):
        yield Error(
            "PROVENANCE['DEVICE'] names no device.",
            f"The choices are {', '.join(DeviceChoice)}.",
            id="provenance.E013",
        )
    try:
        config().weights.trained("descriptor")
        if config().weights.trunk_folder and config().weights.needs_hub_trunk():
            config().weights.trunk()
    except MissingWeights as error:
        yield checks.Warning(str(error), "Only workers need the weights.", id="provenance.W002")
    if config().gpu_queue and not has_broker():
        yield checks.Warning(
            "PROVENANCE['GPU_QUEUE'] is set, but no Celery application with a broker is loaded.",
            "Import your Celery application in your project's __init__.py, or remove the option.",
            id="provenance.W003",
        )


def _sources() -> Iterator[CheckMessage]:
    for label in config().sources:
        try:
            FieldSource.named(label)
        except BadSource as error:
            yield Error(f"In PROVENANCE['SOURCES'], {error}", _EXAMPLE, id="provenance.E003")
    tracked = field_sources().values()
    if not (tracked or config().sources or any(given_settings()[kind.setting] for kind in ENTRY_KINDS)):
        yield checks.Warning(
            "PROVENANCE names no source, so nothing is analysed.", _EXAMPLE, id="provenance.W001"
        )
    for (model, name), count in Counter(
        (source.field.model, source.field.name) for source in tracked
    ).items():
        if count > 1:
            yield Error(
                f"{model._meta.label}.{name} is tracked twice, so each file would be its own duplicate.",
                "Name only the parent model in PROVENANCE['SOURCES']: its subclasses are tracked with it.",
                id="provenance.E005",
            )
    for host, (contrib, base) in _HOSTS_WITH_OWN_RULES.items():
        for source in tracked:
            is_hosts = any(
                cls.__name__ == base and cls.__module__.startswith(f"{host}.") for cls in source.model.__mro__
            )
            if is_hosts and not apps.is_installed(f"provenance_plugin.contrib.{contrib}"):
                yield Error(
                    f"{source.label} has permissions of its own, which SOURCES would not honour.",
                    f"Remove it from there, and add 'provenance_plugin.contrib.{contrib}' to INSTALLED_APPS.",
                    id="provenance.E006",
                )


def _entry_sources() -> Iterator[CheckMessage]:
    for kind in ENTRY_KINDS:
        for name, options in given_settings()[kind.setting].items():
            try:
                kind(name, options)
            except BadSource as error:
                yield Error(f"In PROVENANCE[{kind.setting!r}][{name!r}], {error}", id="provenance.E011")
    folders = [source for source in entry_sources().values() if isinstance(source, FolderSource)]
    roots = storage_roots() if folders else {}
    for folder in folders:
        if others := [
            label for label in roots if label != folder.label and roots[label] == roots[folder.label]
        ]:
            yield Error(
                f"The folder {folder.name!r} also holds the files of {others[0]}, "
                "so each would be its own duplicate.",
                "Give it a PATH or PREFIX of its own.",
                id="provenance.E012",
            )


def _notifications() -> Iterator[CheckMessage]:
    for number, webhook in enumerate(config().webhooks):
        if not _is_web_address(webhook.url) or len(webhook.signing_key) < _SHORTEST_KEY_BYTES:
            yield Error(
                f"PROVENANCE['WEBHOOKS'][{number}] needs an http or https URL, "
                f"and a SECRET that is 'whsec_' and the Base64 of {_SHORTEST_KEY_BYTES} bytes or more.",
                "To keep a secret that your receivers already have, write "
                "'whsec_' + base64.b64encode(secret.encode()).decode().",
                id="provenance.E007",
            )
    if (config().email_to or config().webhooks) and not _is_web_address(config().site_url):
        yield Error(
            "Notifications need PROVENANCE['SITE_URL'] for their links.",
            'Set it to "https://" and your site\'s host.',
            id="provenance.E008",
        )


def _is_web_address(url: str) -> bool:
    parts = urlsplit(str(url))
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def _database() -> Iterator[CheckMessage]:
    ours = router.db_for_write(Asset)
    if connections[ours].vendor not in ("sqlite", "postgresql"):
        yield Error(
            f"Provenance's tables need PostgreSQL or SQLite, and the database {ours!r} is neither.",
            "Your tracked models may stay where they are.",
            id="provenance.E009",
        )
    if router.db_for_write(get_user_model()) != ours:
        yield Error(
            "Provenance's tables refer to users, who are in another database.",
            "Have your router put both in one.",
            id="provenance.E010",
        )
