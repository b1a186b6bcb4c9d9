"""Gives each content its whole picture, under the content's own id, and its fingerprint.

It commits a chunk at a time, and can be run again if it is interrupted.
"""

import hashlib
from typing import Any

from django.db import migrations, transaction

_CHUNK = 200
# What made the descriptors of format version 1, as `Weights.descriptor_version` names it.
_DESCRIBER = "mobilenetv3-pooled-1 f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85"


def add_pictures(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    contents, pictures, previews = (
        apps.get_model("provenance_plugin", name).objects.using(alias)
        for name in ("Content", "Picture", "Preview")
    )
    in_order, done_to = contents.only("digest", "width", "height").order_by("pk"), 0
    while chunk := list(in_order.filter(pk__gt=done_to)[:_CHUNK]):
        done_to = chunk[-1].pk
        jpegs = dict(previews.filter(pk__gte=chunk[0].pk, pk__lte=done_to).values_list("pk", "jpeg"))
        for content in chunk:
            size, jpeg = b"%dx%d" % (content.width, content.height), jpegs.get(content.pk)
            content.fingerprint = hashlib.sha256(size + bytes(jpeg)).hexdigest() if jpeg else ""
        wholes = [
            pictures.model(id=c.pk, content_id=c.pk, digest=c.digest, width=c.width, height=c.height)
            for c in chunk
        ]
        with transaction.atomic(alias):
            pictures.bulk_create(wholes, ignore_conflicts=True)
            contents.bulk_update(chunk, ["fingerprint"])
        schema_editor.connection.queries_log.clear()  # Under DEBUG, it would keep thousands.


def name_generations(apps: Any, schema_editor: Any) -> None:
    generations = apps.get_model("provenance_plugin", "Generation").objects
    for generation in generations.using(schema_editor.connection.alias):
        weights = hashlib.sha256(generation.weights).hexdigest()
        generation.version = hashlib.sha256(f"{_DESCRIBER} {weights}".encode()).hexdigest()[:12]
        generation.described_to = 0  # It counted contents, and now counts descriptors.
        generation.save(update_fields=["version", "described_to"])


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("provenance_plugin", "0012_pictures")]

    operations = [migrations.RunPython(add_pictures), migrations.RunPython(name_generations)]
