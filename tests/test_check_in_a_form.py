"""The documented `clean_image`, in the admin, whose forms run inside a transaction."""

import io
import threading

import pytest
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, connections, transaction

from provenance_plugin import api
from provenance_plugin.models import Asset, Query
from provenance_plugin.queue.query_folder import QueryFolder
from provenance_plugin.worker.background import Background

from .gallery.admin import PhotoAdmin
from .gallery.models import Photo
from .pictures import lineage, photo, saved
from .test_api import a_new_copy

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one lock for all")


class CheckedForm(forms.ModelForm):
    def clean_image(self):
        upload = self.cleaned_data["image"]
        if api.check(upload, timeout=120).is_protected:
            raise forms.ValidationError("This looks like a copy of a protected work.")
        return upload


@pytest.fixture
def protected(photos, drain):
    api.protect(photos["master.jpg"].image)
    drain()
    with Background():
        yield


def test_a_copy_is_refused_and_another_picture_is_saved_whole(
    protected, running_worker, admin_client, monkeypatch
):
    def add(data):
        return admin_client.post(
            "/admin/gallery/photo/add/", {"title": "new", "image": SimpleUploadedFile("new.jpg", data)}
        )

    monkeypatch.setattr(PhotoAdmin, "form", CheckedForm)
    monkeypatch.setattr(PhotoAdmin, "fields", ["title", "image"])
    assert "copy of a protected work" in add(a_new_copy().read()).text
    assert add(rocket := saved(photo("rocket"))).status_code == 302
    assert Photo.objects.get(title="new").image.read() == rocket
    assert not Query.objects.exists()


@on_sqlite
def test_a_worker_that_waits_for_the_lock_still_answers(protected, worker, upload, media):
    def work():
        with connection.execute_wrapper(note_begin):
            worker.step()
        connections.close_all()

    def note_begin(execute, sql, *arguments):
        if sql.startswith("BEGIN"):
            waiting.set()
        return execute(sql, *arguments)

    upload("twin.jpg", lineage()["cat.jpg"])
    (media / "crop.jpg").unlink()  # which the search meets, and cannot record
    waiting, thread = threading.Event(), threading.Thread(target=work)
    with transaction.atomic():
        thread.start()
        assert waiting.wait(60)
        assert api.check(a_new_copy(), timeout=120).is_protected
        assert Asset.objects.unfinished().count() == 1
        with pytest.raises(api.UnreadablePicture):
            api.check(io.BytesIO(b"words"))
    thread.join()
    assert list(QueryFolder.of_database().path.iterdir()) == []


@on_sqlite
def test_a_query_that_nobody_answers_or_waits_for_is_removed(photos):
    folder = QueryFolder.of_database()
    with transaction.atomic(), pytest.raises(api.NoWorker, match="none answered"):
        api.search(a_new_copy(), timeout=0.05)
    (folder.path / "1000-abandoned").mkdir()
    (folder.path / "1000-abandoned/waiting").touch()
    assert (folder.claim(), list(folder.path.iterdir())) == (None, [])
