"""What the tests do as the site's users. It runs in a process of its own, which has the site's settings."""

import io
import json

from django.core.files.base import ContentFile
from django.db import close_old_connections, transaction

from django_app.library.models import Picture
from provenance_plugin import api
from provenance_plugin.models import Asset, Case, Content, Correction, Flag, FlagUpdate, Notice
from provenance_plugin.queue.dispatch import Role, wake_workers
from provenance_plugin.services.cases import review
from provenance_plugin.services.cases.visibility import visible_flags
from provenance_plugin.services.exports import FORMATS, export
from provenance_plugin.services.visibility import AssetVisibility


def perform(name, arguments):
    close_old_connections()
    return globals()[name](*arguments)


def file_of(name):
    return Picture.objects.get(title=name).file


def upload(files, rolled_back=False):
    with transaction.atomic():
        for name, data in files.items():
            Picture.objects.create(title=name, file=ContentFile(data, name))
        transaction.set_rollback(rolled_back)


def replace(name, data):
    file = file_of(name)
    file.storage.delete(file.name)
    file.save(name, ContentFile(data))


def delete(name):
    file = file_of(name)
    file.instance.delete()
    file.storage.delete(file.name)


def clear():
    for model in (Case, Correction, Picture):
        model.objects.all().delete()


def protect(name):
    api.protect(file_of(name))


def set_parent(parent, child):
    api.decide("parent", file_of(parent), file_of(child))


def license_flags():
    flags = list(Flag.objects.all())
    shown = list(visible_flags(flags, AssetVisibility(None)).values())
    review.decide(
        shown,
        {flag.pk: flag.revision for flag in flags},
        Flag.Outcome.LICENSED,
        AssetVisibility(None),
        None,
        "",
    )


def check_in_a_transaction(data):
    with transaction.atomic():
        return api.check(io.BytesIO(data), timeout=60).is_protected


def wake_again():
    for role in Role:
        wake_workers(role)


def has_read_every_change():
    return not Asset.objects.in_progress().exists()


def is_idle():
    return not any(model.objects.in_progress().exists() for model in (Asset, Content, FlagUpdate, Notice))


def state():
    result = json.loads(b"".join(export(FORMATS["json"], AssetVisibility(None))))
    for image in result["images"]:
        image |= {key: image[key] and image[key].rpartition("/")[2] for key in ("path", "parent")}
    flags = Flag.objects.filter(withdrawn_at=None).select_related("asset")
    return {
        "images": result["images"],
        "contents": Content.objects.count(),
        "flags": {flag.asset.name.rpartition("/")[2]: flag.outcome for flag in flags},
        "flag_ids": sorted(Flag.objects.values_list("pk", flat=True)),
        "troubles": {asset.instance().title: asset.trouble for asset in Asset.objects.failing()},
    }
