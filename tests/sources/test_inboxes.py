import errno

import pytest
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from django_app.library.models import Picture
from provenance_plugin import signals
from provenance_plugin.models import Asset, WorklistEntry
from provenance_plugin.models.entries import Entry
from tests.pictures import lineage

INBOX = "/api/assets/inbox/omeka/"


@pytest.fixture
def copies(settings, tmp_path, sign_in):
    """Signs in as the inbox's writer. Gives a function that reads the copies."""
    inbox = {"PATH": tmp_path / "inbox", "WRITERS": ["user:omeka"], "VIEWERS": ["user:curator"]}
    settings.PROVENANCE = {"INBOXES": {"omeka": inbox}}
    sign_in("view_lineage", name="omeka")
    return lambda: sorted(path.read_bytes() for path in (tmp_path / "inbox").rglob("*") if path.is_file())


def put(client, object_id, data=b"bytes", name="a.jpg", **fields):
    form = encode_multipart(BOUNDARY, {"file": SimpleUploadedFile(name, data), **fields})
    return client.put(f"{INBOX}{object_id}/", form, MULTIPART_CONTENT)


def test_a_program_adds_replaces_and_removes_assets_under_its_own_ids(copies, client, drain):
    files = lineage()
    assert (
        put(client, "item/1", files["master.jpg"], title="<b>Quay", url="https://omeka.test/1").status_code
        == 201
    )
    added = put(client, "2", files["crop.jpg"]).json()
    assert (added["source"], added["standing"]) == ("provenance_plugin.inbox.omeka", "pending")
    drain()
    (parent,) = client.get(f"/api/assets/{added['id']}/").json()["ancestors"]
    assert parent["object_id"] == "item/1"
    page = client.get(f"/admin/provenance_plugin/asset/{parent['id']}/").text
    assert "&lt;b&gt;Quay" in page
    assert 'href="https://omeka.test/1"' in page

    repeated = put(client, "2", files["crop.jpg"], title="Detail")
    assert (repeated.status_code, repeated.json()["standing"]) == (200, "derivative")
    assert put(client, "2", files["cat.jpg"]).json()["id"] == added["id"]
    drain()
    assert client.get(f"/api/assets/{added['id']}/").json()["asset"]["standing"] == "alone"

    assert [client.delete(f"{INBOX}item/1/").status_code for _ in range(2)] == [204, 404]
    assert [asset["object_id"] for asset in client.get("/api/assets/").json()["results"]] == ["2"]
    drain()
    assert (Asset.objects.get().object_id, copies()) == ("2", [files["cat.jpg"]])


def test_an_old_asset_is_found_by_its_title_and_its_analysis_is_signalled(copies, client, drain, monkeypatch):
    def receive(sender, asset, **kwargs):
        heard.append((sender, asset.object_id))

    heard = []
    signals.analysed.connect(receive)
    put(client, "7", lineage()["cat.jpg"], title="Harbour cat")
    drain()
    signals.analysed.disconnect(receive)
    assert heard == [(Entry, "7")]
    monkeypatch.setattr("provenance_plugin.services.titles._TITLES_READ", 0)
    assert "Harbour cat" in client.get("/admin/provenance_plugin/asset/", {"q": "harbour"}).text


@pytest.mark.parametrize(("name", "seen"), [("curator", 1), ("stranger", 0)])
def test_only_writers_write_and_only_they_and_viewers_see(copies, client, sign_in, name, seen):
    put(client, "1")
    sign_in("view_lineage", "correct_lineage", "decide_flags", name=name, client=(other := Client()))
    for caller in (other, Client()):
        assert put(caller, "1", b"other").status_code == caller.delete(f"{INBOX}1/").status_code == 403
    assert len(other.get("/api/assets/").json()["results"]) == seen
    assert copies() == [b"bytes"]


def test_bad_requests_store_nothing(copies, client):
    refused = [
        put(client, "1", b""),
        put(client, "x" * 256),
        put(client, "a%00"),
        put(client, "1", url="javascript:alert(1)"),
        client.put(f"{INBOX}1/", {"file": "text"}, "application/json"),
    ]
    assert {response.status_code for response in refused} == {400}
    assert client.delete("/api/assets/inbox/other/1/").status_code == 404
    assert (copies(), Asset.objects.count()) == ([], 0)


def test_a_replacement_that_cannot_be_stored_leaves_the_former_file(copies, client, monkeypatch):
    def save(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    put(client, "1")
    monkeypatch.setattr(FileSystemStorage, "_save", save)
    client.raise_request_exception = False
    assert put(client, "1", b"other").status_code == 500
    assert copies() == [b"bytes"]


def test_a_large_file_is_kept_whole_and_outlasts_a_slip_in_the_settings(copies, client, settings, scan):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    put(client, "1", b"large" * 100)
    settings.PROVENANCE = {}
    scan("--forget-missing")
    assert (Entry.objects.count(), copies()) == (1, [b"large" * 100])


def test_twins_of_one_name_share_a_file_only_if_their_storage_is_the_same(
    copies, client, admin_client, settings, upload, drain
):
    settings.PROVENANCE = settings.PROVENANCE | {"SOURCES": ["gallery.Photo.image", "library.Picture.file"]}
    data = lineage()["cat.jpg"]
    upload("a.jpg", data)
    put(client, "1", data)
    drain()
    put(client, "2", data)  # These two join the family with no rebuild.
    Picture.objects.create(title="The photo's own file", file="a.jpg")
    drain()
    rows = admin_client.get("/api/worklists/retire/").json()["results"]
    assert [(row["warnings"], row["bytes_reclaimed"]) for row in rows] == [
        ([], len(data)),
        ([], len(data)),
        (["shared-file"], 0),
    ]
    stored = WorklistEntry.objects.filter(worklist="retire").values_list("asset", "reclaimed")
    assert dict(stored) == {row["asset"]: row["bytes_reclaimed"] for row in rows}
