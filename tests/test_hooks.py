import os
import subprocess
import sys

import pytest
from django.core.files.storage import FileSystemStorage
from django.db import OperationalError, transaction

from provenance_plugin.checks import check_settings
from provenance_plugin.models.library import Asset, AssetQuerySet

from .gallery.models import Photo, PressPhoto, Scan

GOOD = {"SOURCES": ["gallery.Photo.image"]}


def test_an_upload_is_queued_only_once_it_commits(upload):
    with transaction.atomic():
        photo = upload("a.jpg", b"bytes")
        assert not Asset.objects.exists()
    assert Asset.objects.get().object_id == str(photo.pk)


def test_a_rolled_back_upload_is_not_queued(upload):
    with transaction.atomic():
        upload("a.jpg", b"bytes")
        transaction.set_rollback(True)
    assert not Asset.objects.exists()


@pytest.mark.parametrize("model", [PressPhoto, Scan])
def test_proxies_and_subclasses_are_noticed(upload, model):
    assert str(upload("a.jpg", b"bytes", model).id) == Asset.objects.get().object_id


def test_the_request_never_opens_the_file(upload, monkeypatch):
    opened = []
    monkeypatch.setattr(FileSystemStorage, "_open", lambda self, name, mode: opened.append(name))
    upload("a.jpg", b"bytes")
    assert Asset.objects.exists()
    assert opened == []


def test_our_failure_does_not_fail_the_upload(upload, monkeypatch, caplog):
    def refuse(*args, **kwargs):
        raise OperationalError("no such table")

    monkeypatch.setattr(AssetQuerySet, "queue", refuse)
    upload("a.jpg", b"bytes")
    assert Photo.objects.count() == 1
    assert "provenance_scan will pick it up" in caplog.text


def test_saving_other_fields_queues_nothing(upload):
    photo = upload("a.jpg", b"bytes")
    Asset.objects.all().delete()
    photo.save(update_fields=["title"])
    assert not Asset.objects.exists()


def test_a_web_process_imports_no_model_library():
    script = (
        "import sys, django; django.setup(); import django_app.urls, provenance_plugin.tasks;"
        "print({'torch', 'faiss', 'cv2', 'numpy', 'PIL'} & set(sys.modules))"
    )
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "django_app.settings"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "set()"
    )


@pytest.mark.parametrize(
    ("setting", "ids"),
    [
        ({"SOURCES": ["gallery.Photo.image"]}, []),
        ({"SOURCES": "gallery.Photo.image"}, ["E001"]),
        (["gallery.Photo.image"], ["E001"]),
        ({"SOURCES": ["gallery.Photo.image"], "METHOD": "best"}, ["E004"]),
        ({"SOURCE": ["gallery.Photo.image"]}, ["E002", "W001"]),
        ({"SOURCES": ["gallery.Photo", "gallery.Picture.image", "gallery.Photo.title"]}, ["E003"] * 3),
        ({"SOURCES": ["gallery.Photo.image", "gallery.Scan.image"]}, ["E005"]),
        (GOOD | {"EMAIL_TO": "rights@example.org"}, ["E001"]),
        (GOOD | {"DEVICE": "gpu"}, ["E013"]),
        (GOOD | {"LEASE_SECONDS": "30"}, ["E001"]),
        (GOOD | {"EMAIL_TO": ["rights@example.org"]}, ["E008"]),
        (GOOD | {"WEBHOOKS": [{"URL": "https://example.org/"}], "SITE_URL": "https://example.org"}, ["E007"]),
        (GOOD | {"WEIGHTS_DIR": "nowhere", "GPU_QUEUE": "gpu"}, ["W002", "W003"]),
    ],
)
def test_checks_name_each_mistake(settings, setting, ids):
    settings.PROVENANCE = setting
    assert [message.id for message in check_settings()] == [f"provenance.{id}" for id in ids]


def test_migrations_match_the_models(run):
    assert "No changes" in run("makemigrations", "--check", "--dry-run", "provenance_plugin", "library")
