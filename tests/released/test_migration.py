"""A library that 6f35800 stored opens whole, and goes on working."""

import tracemalloc
import zipfile
from base64 import b64decode
from pathlib import Path

from django.core.management import call_command
from django.test import override_settings
from django.utils.dateparse import parse_datetime

from provenance_plugin import api
from provenance_plugin.engine.core.versions import READER_VERSION
from provenance_plugin.models import (
    Asset,
    Case,
    Content,
    Correction,
    Exhibit,
    Flag,
    FlagEvent,
    GenerationWeights,
    Match,
    Report,
)
from provenance_plugin.queue.status import Health, count_assets
from provenance_plugin.worker.loop import Worker
from tests.gallery.models import Photo
from tests.pictures import commented, opened, parents, saved
from tests.workspace.urls import CASES, FLAGS

WORKSPACE = "/admin/provenance_plugin/"


def finish(worker):
    while worker.step():
        pass


def stored_file(name):
    with zipfile.ZipFile(Path(__file__).with_name("library.zip")) as archive:
        return archive.read(f"media/{name}")


def assert_nothing_is_lost(then, client):
    for key, was in then["asset"].items():
        if was["content"]:
            asset = Asset.objects.get(pk=key)
            assert (asset.name, asset.first_seen_at) == (was["name"], parse_datetime(was["first_seen_at"]))
            assert (asset.content_id, asset.content.family_id) == (
                was["content"],
                then["content"][was["content"]]["family"],
            )
            assert client.get(f"{WORKSPACE}asset/{key}/preview.jpg").status_code == 200
            assert client.get(f"{WORKSPACE}asset/{key}/").status_code == 200
    for key, was in then["decision"].items():
        now = Correction.objects.get(pk=key)
        assert (now.kind, now.a, now.b, now.reason) == (was["kind"], was["a"], was["b"], was["reason"])
        assert bool(now.undone_at) == bool(was["undone_at"])
    for key, was in then["case"].items():
        now = Case.objects.get(pk=key)
        for name in ("kind", "rights_holder", "licence_note", "found_where", "opened_by"):
            assert getattr(now, name) == was[name]
        assert client.get(f"{CASES}{key}/").status_code == 200
    for key, was in then["flag"].items():
        now = Flag.objects.get(pk=key)
        assert (now.outcome, bool(now.withdrawn_at)) == (was["outcome"], bool(was["withdrawn_at"]))
        assert client.get(f"{FLAGS}{key}/").status_code == 200
    for key, was in then["flagevent"].items():
        assert FlagEvent.objects.values_list("by", "note").get(pk=key) == (was["by"], was["note"])
    for key, was in then["exhibit"].items():
        assert bytes(Exhibit.objects.get(pk=key).file) == b64decode(was["file"])
    for key, was in then["report"].items():
        assert Report.objects.get(pk=key).evidence == was["evidence"]
        assert was["evidence"]["comparison"]["second"]["sha256"] in client.get(f"{FLAGS}frozen/{key}/").text
        assert client.get(f"{FLAGS}frozen/{key}/flagged.jpg").content == b64decode(was["flagged_preview"])


def test_a_released_library_migrates_whole_and_is_upgraded_in_the_background(
    released_library, client, django_user_model, export, upload, run, media
):
    then, exported = released_library
    assert len(then["report"]) == 3
    call_command("migrate", verbosity=0)
    client.force_login(django_user_model.objects.get(username="reviewer"))

    assert_nothing_is_lost(then, client)
    now = {image["path"]: image for image in export()["images"]}
    for was in exported["images"]:
        if was["path"] != "twin.jpg":  # Files with the same bytes no longer claim a direction.
            told = ("parent", "edits", "explanation", "decided", "parent_unavailable")
            assert [now[was["path"]].get(key) for key in told] == [was.get(key) for key in told]
    assert Match.objects.count() == len(then["match"])
    assert not Content.objects.exclude(length=None).exists()

    # This edit comes before the upgrade has read the file again.
    (media / "mirror.jpg").write_bytes(commented(stored_file("mirror.jpg")))
    Photo.objects.get(title="mirror.jpg").save()
    edited = next(key for key, was in then["asset"].items() if was["name"] == "mirror.jpg")
    del then["asset"][edited]
    then["decision"] = {key: was for key, was in then["decision"].items() if was["undone_at"]}
    worker = Worker()
    assert Health.now().upgrading
    finish(worker)

    assert not Health.now().upgrading
    assert_nothing_is_lost(then, client)
    assert set(Content.objects.values_list("reader", "version")) == {(READER_VERSION, worker.engine.version)}
    assert set(Match.objects.values_list("version", flat=True)) == {worker.engine.version}
    assert all(content.length and content.bit_depth for content in Content.objects.exclude(format="PDF"))
    standings = dict(Asset.objects.values_list("name", "standing"))
    assert [standings[name] for name in ("empty.jpg", "notes.txt", "no-end-marker.jpg", "leaflet.pdf")] == [
        "skipped",
        "not-a-picture",
        "alone",
        "composite",
    ]
    assert parents(export())["mirror.jpg"] == "small.webp"
    assert api.lineage(Photo.objects.get(title="launch.jpg").image).standing == "derivative"

    upload("new.jpg", saved(opened(stored_file("master.jpg")).crop((9, 21, 300, 200)), quality=80))
    finish(worker)
    assert Flag.objects.get(asset__name="new.jpg").case.rights_holder == "The archive"
    assert (count_assets()["pending"], count_assets()["failing"]) == (0, 0)
    assert "agree" in run("provenance_check", "--dry-run")


def test_the_weights_of_a_released_index_are_kept(released_tables):
    released_tables.get_model("provenance_plugin", "Generation").objects.create(pk="old", weights=b"its own")
    call_command("migrate", "provenance_plugin", verbosity=0)
    assert bytes(GenerationWeights.objects.get(generation="old").data) == b"its own"


def test_the_migrations_hold_only_a_chunk_of_the_library_in_memory(released_tables):
    count, jpeg = 2000, bytes(30_000)
    content, preview = (
        released_tables.get_model("provenance_plugin", name) for name in ("Content", "Preview")
    )
    content.objects.bulk_create(
        content(pk=key, digest=f"{key:064}", width=1, height=1, encoding="JPEG at quality 80", declaration=[])
        for key in range(1, count + 1)
    )
    preview.objects.bulk_create((preview(pk=key, jpeg=jpeg) for key in range(1, count + 1)), batch_size=100)
    call_command("migrate", "provenance_plugin", "0012", verbosity=0)
    tracemalloc.start()
    try:
        with override_settings(DEBUG=True):
            call_command("migrate", "provenance_plugin", "0013", verbosity=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    call_command("migrate", verbosity=0)
    assert peak < count * len(jpeg) / 2
    assert Content.objects.filter(pictures__preview__isnull=False, jpeg_quality=80).count() == count
