"""Our three permissions, and a group for each job. None shows an asset that the host would not."""

from typing import Any

from django.apps import AppConfig
from django.db import router

VIEW = "provenance_plugin.view_lineage"
CORRECT = "provenance_plugin.correct_lineage"
DECIDE = "provenance_plugin.decide_flags"

GROUPS = {
    "Provenance viewers": [VIEW],
    "Provenance archivists": [VIEW, CORRECT],
    "Provenance copyright team": [VIEW, DECIDE],
}


def create_groups(app_config: AppConfig, using: str, **kwargs: Any) -> None:
    """After `migrate`. A group that exists is left as the site's admins have it."""
    from django.contrib.auth.management import create_permissions
    from django.contrib.auth.models import Group, Permission

    if not router.allow_migrate_model(using, Group) or not _has_auth_tables(kwargs.get("apps")):
        return
    create_permissions(app_config, using=using, **kwargs)  # we may come before auth in INSTALLED_APPS
    ours = Permission.objects.using(using).filter(content_type__app_label=app_config.label)
    for name, permissions in GROUPS.items():
        granted = ours.filter(codename__in=[permission.partition(".")[2] for permission in permissions])
        if granted and not Group.objects.using(using).filter(name=name).exists():
            Group.objects.using(using).create(name=name).permissions.set(granted)


def _has_auth_tables(migrated: Any) -> bool:
    return migrated is None or "group" in migrated.all_models["auth"]
