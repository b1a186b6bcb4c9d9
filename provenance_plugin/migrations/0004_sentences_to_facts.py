"""Format version 1 stored encodings and edits as English. This reads the numbers back out of it."""

import re
from typing import Any

from django.db import migrations

_CHUNK = 500
_AT_QUALITY = " at quality "


def _edit(kind: str, words: str) -> dict[str, Any]:
    if kind == "resave":
        name, _, quality = words.removeprefix("saved as ").partition(_AT_QUALITY)
        return {"kind": kind, "amount": int(quality) if quality else None, "format": name}
    number = re.search(r"[\d.]+", words)
    amount = float(number[0]) / (100 if words.endswith("%") else 1) if number else None
    return {"kind": kind, "amount": amount, "format": ""}


def store_facts(apps: Any, schema_editor: Any) -> None:
    contents = apps.get_model("provenance_plugin", "Content").objects.using(schema_editor.connection.alias)
    for words in list(
        contents.filter(format__contains=_AT_QUALITY).values_list("format", flat=True).distinct()
    ):
        name, _, quality = words.partition(_AT_QUALITY)
        contents.filter(format=words).update(format=name, jpeg_quality=int(quality))

    placed, done_to = contents.filter(lineage__isnull=False).only("lineage").order_by("pk"), 0
    while chunk := list(placed.filter(pk__gt=done_to)[:_CHUNK]):
        edited = [content for content in chunk if content.lineage["edits"]]
        for content in edited:
            content.lineage["edits"] = [_edit(**edit) for edit in content.lineage["edits"]]
        contents.bulk_update(edited, ["lineage"])
        schema_editor.connection.queries_log.clear()  # Under DEBUG, it would keep thousands.
        done_to = chunk[-1].pk


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0003_file_facts")]

    operations = [migrations.RunPython(store_facts)]
