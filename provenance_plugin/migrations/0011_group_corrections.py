"""Gives each stored correction its assets, and finds the rows that one action made."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

_CHUNK = 500
# The rows of one action were stamped microseconds apart. Two actions have a commit and queries between them.
_AT_ONCE = timedelta(milliseconds=1)


def _continues(row: Any, previous: Any) -> bool:
    return (
        all(getattr(row, name) == getattr(previous, name) for name in ("a", "by", "reason", "undone_at"))
        and (row.kind == previous.kind or (previous.kind, row.kind) == ("original", "together"))
        and row.made_at - previous.made_at < _AT_ONCE
    )


def group_corrections(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    corrections = apps.get_model("provenance_plugin", "Correction").objects.using(alias)
    assets = apps.get_model("provenance_plugin", "Asset").objects.using(alias).order_by("pk")
    corrections.update(
        a_asset=Subquery(assets.filter(content__digest=OuterRef("a")).values("pk")[:1]),
        b_asset=Subquery(assets.filter(content__digest=OuterRef("b")).values("pk")[:1]),
    )
    previous = None
    while chunk := list(corrections.filter(pk__gt=previous.pk if previous else 0).order_by("pk")[:_CHUNK]):
        for row in chunk:
            if previous and _continues(row, previous):
                row.part_of_id = previous.part_of_id or previous.pk
            previous = row
        corrections.bulk_update([row for row in chunk if row.part_of_id], ["part_of"])


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0010_correction_actions")]

    operations = [migrations.RunPython(group_corrections, migrations.RunPython.noop)]
