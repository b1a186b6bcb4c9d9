import os
import shutil
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from storages.backends.azure_storage import AzureStorage

from django_app.library.models import Picture
from provenance_plugin.checks import check_settings
from provenance_plugin.models import Asset
from provenance_plugin.models.entries import Entry
from provenance_plugin.sources import entry_sources, locate
from tests.pictures import TRUE_PARENTS, lineage, parents, write_files
from tests.worker.test_s3 import s3  # noqa: F401

FILES = {"a.jpg": b"a", "b.jpg": b"b", "box/c.jpg": b"c", "box/d.jpg": b"d"}


@pytest.fixture
def folder(settings, tmp_path):
    settings.PROVENANCE = {"FOLDERS": {"scans": {"PATH": tmp_path / "scans"}}}
    return tmp_path / "scans"


def listed():
    return sorted(Entry.objects.values_list("name", flat=True))


def test_a_folder_is_analysed_in_place_and_outlasts_an_outage(folder, run, export, media, admin_client):
    write_files(folder, lineage())
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
    run("provenance_scan")
    assert parents(export()) == TRUE_PARENTS
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))} == before
    assert not media.exists()
    crop, ids = Asset.objects.get(name="crop.jpg"), set(Asset.objects.values_list("pk", "content"))
    assert "master.jpg" in admin_client.get(f"/admin/provenance_plugin/asset/{crop.pk}/").text
    assert crop.instance() is None

    away = folder.rename(folder.with_name("away"))
    with pytest.raises(CommandError):
        run("provenance_scan")
    assert Asset.objects.missing().count() == 5
    away.rename(folder)
    run("provenance_scan")
    assert set(Asset.objects.values_list("pk", "content")) == ids
    assert not Asset.objects.missing()

    (folder / "small.webp").unlink()
    (folder / "mirror.jpg").write_bytes(lineage()["cat.jpg"])
    run("provenance_scan")
    assert parents(export()) == {
        "master.jpg": None,
        "crop.jpg": "master.jpg",
        "cat.jpg": None,
        "mirror.jpg": "cat.jpg",
    }


def test_a_bare_mount_point_is_an_outage_even_with_stray_files_in_it(folder, scan):
    write_files(folder, FILES)
    scan()
    shutil.rmtree(folder)
    assert "could not be listed" in scan("--forget-missing")
    write_files(folder, {"stray.jpg": b"s"})
    for _ in range(2):
        assert "4 files are kept as missing" in scan()
    assert listed() == [*FILES, "stray.jpg"]
    assert not scan("--forget-missing")
    assert listed() == ["stray.jpg"]


@pytest.mark.parametrize(
    ("is_mounted", "folder_stays", "is_kept"),
    [(False, False, False), (False, True, True), (True, False, True)],
)
def test_a_subfolder_is_deleted_only_if_it_is_gone_and_was_no_drive(
    folder, scan, monkeypatch, is_mounted, folder_stays, is_kept
):
    write_files(folder, FILES)
    with monkeypatch.context() as mounted:
        if is_mounted:
            mounted.setattr(os.path, "ismount", lambda path: Path(path) in (folder / "box", Path("/")))
        scan()
    shutil.rmtree(folder / "box")
    if folder_stays:
        (folder / "box").mkdir()
    scan()
    assert listed() == (list(FILES) if is_kept else ["a.jpg", "b.jpg"])


def test_awkward_names_are_read_and_what_is_no_asset_is_left_out(folder, scan, tmp_path):
    names = [
        os.fsdecode(b"caf\xe9.jpg"),
        os.fsdecode(b"caf\xe8.jpg"),
        f"{'x' * 200}/{'y' * 200}",
        "50%25.jpg",
    ]
    write_files(folder, {name: os.fsencode(name) for name in names})
    write_files(folder, dict.fromkeys([".git/a.jpg", "@eaDir/a.jpg", "a.XMP", "Thumbs.db"], b"no"))
    os.mkfifo(folder / "pipe.jpg")
    (folder / "loop").symlink_to(folder)
    (folder / "same.jpg").symlink_to(folder / "50%25.jpg")
    (folder / "linked.jpg").symlink_to(write_files(tmp_path / "other", {"a.jpg": b"linked"}) / "a.jpg")
    assert not scan()
    found = []
    for file in locate(Asset.objects.all()).values():
        with file.open() as stream:
            found.append(stream.read())
    assert sorted(found) == sorted([*map(os.fsencode, names), b"linked"])


def test_no_file_is_listed_by_two_sources(folder, scan, settings):
    write_files(folder, FILES | {"media/upload.jpg": b"u"})
    scan()
    settings.MEDIA_ROOT = folder / "media"
    folders = {"scans": {"PATH": folder}, "box": {"PATH": folder / "box"}}
    settings.PROVENANCE = {"SOURCES": ["gallery.Photo.image"], "FOLDERS": folders}
    scan()
    assert listed() == ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]


def test_a_prefix_in_a_bucket_is_listed_and_outlasts_an_outage(s3, settings, scan):  # noqa: F811
    settings.PROVENANCE = {"FOLDERS": {"old": {"STORAGE": "default", "PREFIX": "old/"}}}
    for name in ("old/a.jpg", "old/box/b.jpg", "older/c.jpg"):
        default_storage.save(name, ContentFile(b"a"))
    assert not scan()
    s3.outage = "503 Slow Down"
    assert "could not be listed" in scan()
    assert listed() == ["old/a.jpg", "old/box/b.jpg"]
    s3.outage = None
    default_storage.delete("old/box/b.jpg")
    assert not scan()
    assert listed() == ["old/a.jpg"]


def test_azures_flat_listing_gives_names_in_the_storage(settings, monkeypatch):
    backend = {"BACKEND": "storages.backends.azure_storage.AzureStorage", "OPTIONS": {"location": "site"}}
    settings.STORAGES = settings.STORAGES | {"blobs": backend}
    settings.PROVENANCE = {"FOLDERS": {"old": {"STORAGE": "blobs", "PREFIX": "old"}}}
    monkeypatch.setattr(AzureStorage, "list_all", lambda *_: ["site/old/a.jpg", "site/old/box/b.jpg"])
    (source,) = entry_sources().values()
    assert [file for directory in source.walk([]) for file in directory.files] == [
        "old/a.jpg",
        "old/box/b.jpg",
    ]


def test_a_folder_is_closed_to_all_whom_its_rule_does_not_name(folder, scan, settings, client, sign_in):
    write_files(folder, FILES)
    scan()
    sign_in("view_lineage", "view_photo").groups.add(Group.objects.create(name="Archive"))
    rules = {
        (): 0,
        ("user:other", "group:Press", "perm:gallery.change_photo"): 0,
        ("user:archivist",): 4,
        ("group:Archive",): 4,
        ("perm:gallery.view_photo",): 4,
    }
    for viewers, count in rules.items():
        settings.PROVENANCE = {"FOLDERS": {"scans": {"PATH": folder, "VIEWERS": viewers}}}
        assert len(client.get("/api/assets/").json()["results"]) == count


@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        ({"a": {"PATH": "/scans"}}, []),
        (["/scans"], ["E001"]),
        ({"a": "/scans", "b.c": {"PATH": "/b"}, "d": {}, "e": {"PATH": "relative"}}, ["E011"] * 4),
        ({"a": {"STORAGE": "none"}, "b": {"PATH": "/b", "VIEWERS": ["Archive"]}}, ["E011"] * 2),
        ({"a": {"PATH": "/a", "VIEWER": []}, "b": {"PATH": "/b", "VIEWERS": "group:A"}}, ["E011"] * 2),
        ({"a": {"PATH": "/scans/a"}, "b": {"PATH": "/scans", "PREFIX": "a"}}, ["E012"] * 2),
    ],
)
def test_checks_name_each_mistake(settings, folders, ids):
    settings.PROVENANCE = {"FOLDERS": folders}
    assert [message.id for message in check_settings()] == [f"provenance.{id}" for id in ids]


def test_the_site_indexes_a_folder_without_copying_it(run, scan, settings, tmp_path, media, client, sign_in):
    settings.DATA_DIR, settings.PROVENANCE = tmp_path, {"SOURCES": ["library.Picture.file"]}
    folder = write_files(tmp_path / "図", FILES)
    for given in (folder, folder / "box", folder):
        run("index_folder", given)
    scan()
    assert listed() == list(FILES)
    assert not media.exists()
    sign_in("view_lineage", "view_picture")
    assert len(client.get("/api/assets/").json()["results"]) == 4


def test_the_site_goes_on_copying_a_folder_that_it_copied_before(run, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    folder = write_files(tmp_path / "scans", FILES)
    run("import_pictures", folder)
    run("index_folder", write_files(folder, {"new.jpg": b"n"}))
    assert (Picture.objects.count(), entry_sources()) == (5, {})
