import pytest
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError

from provenance_plugin.models import Asset
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, lineage, parents, write_files


@pytest.fixture
def existing_library(media, transactional_db):
    write_files(media, lineage() | {"empty.jpg": b""})
    Photo.objects.bulk_create(Photo(image=name) for name in [*lineage(), "empty.jpg", ""])


def test_a_scan_covers_rows_that_sent_no_signal(existing_library, run, export):
    assert "5 analysed, 0 pending, 1 skipped" in run("provenance_scan")
    assert parents(export()) == TRUE_PARENTS
    status = run("provenance_status")
    assert "'empty.jpg'" in status
    assert "the file is empty" in status
    assert "device:   cpu" in status or "device:   cuda" in status


def test_a_rescan_finds_changed_files_and_cleared_fields(existing_library, run, export, media):
    run("provenance_scan")
    (media / "empty.jpg").write_bytes(lineage()["cat.jpg"])
    Photo.objects.filter(image__in=["mirror.jpg", "small.webp"]).update(image="")
    run("provenance_scan")
    assert parents(export()) == {
        "master.jpg": None,
        "crop.jpg": "master.jpg",
        "cat.jpg": None,
        "empty.jpg": "cat.jpg",
    }


def test_an_unchanged_rescan_opens_no_file(existing_library, run, monkeypatch):
    run("provenance_scan")
    opened = []
    monkeypatch.setattr(FileSystemStorage, "_open", lambda self, name, mode: opened.append(name))
    run("provenance_scan")
    assert opened == []


def test_a_source_taken_out_of_the_settings_is_forgotten(existing_library, run, settings):
    run("provenance_scan")
    settings.PROVENANCE = {"SOURCES": ["library.Picture.file"]}
    run("provenance_scan")
    assert not Asset.objects.exists()


def test_missing_weights_stop_a_scan_with_their_name(existing_library, run, settings, tmp_path):
    settings.PROVENANCE = settings.PROVENANCE | {"WEIGHTS_DIR": tmp_path}
    with pytest.raises(CommandError, match="weights are missing"):
        run("provenance_scan")
