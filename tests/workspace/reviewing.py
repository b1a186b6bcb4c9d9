"""What the tests of cases and flags do and look at."""

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from provenance_plugin.models import Case, Flag
from tests.pictures import lineage, opened, saved

from .urls import CASES, FLAGS, revision


def standing_flags():
    return dict(Flag.objects.filter(withdrawn_at=None).values_list("asset__name", "relation"))


def flag_on(name):
    return Flag.objects.get(asset__name=name)


def review(client, action, *flags, **fields):
    sent = {"flag": [revision(flag) for flag in flags], "action": action, **fields}
    return client.post(f"{FLAGS}review/", sent, follow=True)


def bring(client, kind, name, data, **fields):
    """Opens a case on a reference picture, or on one that was found."""
    if kind == "found":
        fields = {"found_where": "https://example.org/poster", "found_on": "2021-03-04"} | fields
    client.post(f"{CASES}{kind}/", {"picture": SimpleUploadedFile(name, data), **fields})
    return Case.objects.latest("pk")


def reduced(name):
    return saved(opened(lineage()[name]).reduce(2), quality=70)


def with_comment(jpeg, text):
    """The same pixels in other bytes."""
    return jpeg[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text.encode() + jpeg[2:]


def replace(photo, name, data):
    photo.image.save(name, ContentFile(data))
