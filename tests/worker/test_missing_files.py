"""A file that cannot be read is missing. It loses nothing, and heals by itself."""

import json
from hashlib import sha256
from io import StringIO
from itertools import count

import pytest
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError, call_command
from django.utils import timezone

from provenance_plugin import api
from provenance_plugin.engine.core.errors import UnreadablePicture
from provenance_plugin.models import Asset, Content, Flag, Match, Preview
from provenance_plugin.queue.status import count_assets
from tests.pictures import commented, lineage, opened, parents, photo, saved


def let_time_pass():
    Asset.objects.update(available_at=timezone.now())


def sorts_first(data):
    return sha256(data).digest() < sha256(lineage()["master.jpg"]).digest()


def knowledge():
    assets = Asset.objects.filter(name__in=lineage()).order_by("pk")
    return (
        list(
            assets.values_list("standing", "first_seen_at", "content", "content__family", "content__lineage")
        ),
        list(Flag.objects.order_by("pk").values()),
        Preview.objects.filter(picture__content__assets__in=assets, pk__gt=0).count(),
    )


def test_an_empty_media_folder_destroys_nothing_and_heals(photos, upload, drain, run, media):
    api.protect(photos["master.jpg"].image)
    drain()
    before, away = knowledge(), media.rename(media.with_name("away"))
    upload("rocket.jpg", saved(photo("rocket")))
    with pytest.raises(CommandError) as scan:
        run("provenance_scan")
    assert (scan.value.returncode, knowledge()) == (3, before)

    output = StringIO()
    with pytest.raises(CommandError) as status:
        call_command("provenance_status", "--json", stdout=output)
    report = json.loads(output.getvalue())
    assert (status.value.returncode, report["missing"], report["analysed"], report["skipped"]) == (1, 5, 1, 0)
    assert {failure["reason"] for failure in report["failures"]} == {"the file is missing from its storage"}

    for path in away.iterdir():
        path.rename(media / path.name)
    let_time_pass()
    drain()
    assert (count_assets()["analysed"], knowledge()) == (6, before)
    run("provenance_status")


@pytest.mark.parametrize("error", [FileNotFoundError(), PermissionError(13, "Permission denied")], ids=repr)
def test_a_copy_of_a_missing_work_is_flagged_and_measured_once_the_work_is_back(
    upload, worker, drain, export, monkeypatch, error
):
    api.protect(upload("master.jpg", lineage()["master.jpg"]).image)
    drain()
    worker.engine.forget(Content.objects.get().digest)
    real = FileSystemStorage._open

    def without_the_master(storage, name, mode):
        if name == "master.jpg":
            raise error
        return real(storage, name, mode)

    with monkeypatch.context() as outage:
        outage.setattr(FileSystemStorage, "_open", without_the_master)
        upload("crop.jpg", lineage()["crop.jpg"])
        drain()
    assert [asset.name for asset in Asset.objects.missing()] == ["master.jpg"]
    assert list(Flag.objects.values_list("asset__name", "withdrawn_at")) == [("crop.jpg", None)]
    assert Match.objects.get(a__gt=0, b__gt=0).from_previews

    let_time_pass()
    drain()
    match = Match.objects.get(a__gt=0, b__gt=0)
    assert (match.from_previews, bool(match.evidence), count_assets()["analysed"]) == (False, True, 2)
    assert parents(export()) == {"master.jpg": None, "crop.jpg": "master.jpg"}


def test_a_twin_stands_in_for_a_missing_file(upload, worker, drain, media):
    for name in ("first.jpg", "second.jpg"):
        upload(name, lineage()["master.jpg"])
    drain()
    worker.engine.forget(Content.objects.get().digest)
    (media / "first.jpg").unlink()
    upload("crop.jpg", lineage()["crop.jpg"])
    drain()
    assert Match.objects.get(a__gt=0, b__gt=0).evidence


def test_a_file_that_arrives_after_its_row_is_read_then(upload, drain, media):
    upload("cat.jpg", lineage()["cat.jpg"])
    late = (media / "cat.jpg").rename(media / "late")
    drain()
    assert count_assets()["skipped"] == 1
    late.rename(media / "cat.jpg")
    let_time_pass()
    drain()
    assert Asset.objects.get().standing == "alone"


def test_a_missing_file_is_forgotten_with_its_row_or_replaced_by_new_bytes(upload, drain, media):
    rows = [upload(name, lineage()[name]) for name in ("cat.jpg", "master.jpg")]
    drain()
    for row in rows:
        (media / row.image.name).unlink()
        row.save()
    drain()
    rows[0].delete()
    (media / "master.jpg").write_bytes(saved(opened(lineage()["master.jpg"]).reduce(2)))
    let_time_pass()
    drain()
    assert [(asset.is_missing, asset.content.width) for asset in Asset.objects.all()] == [(False, 300)]
    assert Content.objects.count() == 1


def test_bytes_that_a_new_reader_refuses_keep_what_is_known(upload, worker, drain, monkeypatch):
    upload("cat.jpg", lineage()["cat.jpg"])
    drain()
    before = knowledge()
    Content.objects.update(reader="earlier")
    monkeypatch.setattr(worker.engine, "describe", lambda files, known: ([UnreadablePicture("no")], []))
    Asset.objects.read_again(urgent=True)
    drain()
    assert (count_assets()["analysed"], knowledge()) == (1, before)


def test_an_edit_of_metadata_keeps_the_full_verdict_on_a_missing_relative(upload, drain, media):
    master, crop = (upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg"))
    drain()
    before, away = (
        Content.objects.get(assets__name="crop.jpg").placement(),
        (media / "master.jpg").rename(media / "away"),
    )
    master.save()
    drain()
    edits = (commented(lineage()["crop.jpg"], b"%d" % number) for number in count())
    other_way_round = next(data for data in edits if sorts_first(data) != sorts_first(lineage()["crop.jpg"]))
    (media / "crop.jpg").write_bytes(other_way_round)
    crop.save()
    drain()
    crop.save()
    drain()
    now = Content.objects.get(assets__name="crop.jpg").placement()
    assert (now.parent, now.confidence, now.edits) == (before.parent, before.confidence, before.edits)
    away.rename(media / "master.jpg")
    let_time_pass()
    drain()
    assert not Match.objects.get(a__gt=0, b__gt=0).from_previews
