"""django-storages, against an S3-compatible server on loopback."""

import os
import tempfile
import threading
import uuid
from types import SimpleNamespace

import pytest
from botocore.config import Config
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.utils import timezone
from moto.server import create_backend_app
from werkzeug.serving import make_server

from provenance_plugin.models import Asset
from provenance_plugin.queue.status import count_assets
from provenance_plugin.sources import files
from tests.pictures import TRUE_PARENTS, lineage, parents


@pytest.fixture
def s3(settings):
    seen, moto = (
        SimpleNamespace(downloads=[], outage=None),
        create_backend_app("s3"),
    )

    def application(environ, start_response):
        if seen.outage:
            start_response(seen.outage, [])
            return []
        if environ["REQUEST_METHOD"] == "GET":
            seen.downloads.append(environ["PATH_INFO"])
        return moto(environ, start_response)

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    options = {
        "endpoint_url": f"http://127.0.0.1:{server.port}",
        "bucket_name": f"assets-{uuid.uuid4()}",
        "access_key": "test",
        "secret_key": "test",
        "region_name": "us-east-1",
        "client_config": Config(retries={"total_max_attempts": 1}, proxies={}),
    }
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    }
    default_storage.bucket.create()
    yield seen
    server.shutdown()


def test_a_rescan_of_an_unchanged_bucket_downloads_nothing(s3, photos, run, export):
    assert parents(export()) == TRUE_PARENTS
    assert s3.downloads
    s3.downloads.clear()
    photos["cat.jpg"].save()
    assert "5 analysed" in run("provenance_scan")
    assert s3.downloads == []


def test_an_overwritten_and_a_deleted_object_are_noticed(s3, photos, run, export):
    default_storage.save("mirror.jpg", ContentFile(lineage()["cat.jpg"]))
    default_storage.delete("small.webp")
    with pytest.raises(CommandError):
        run("provenance_scan")
    assert count_assets()["missing"] == 1
    assert parents(export()) == {
        "small.webp": "master.jpg",
        "master.jpg": None,
        "crop.jpg": "master.jpg",
        "cat.jpg": None,
        "mirror.jpg": "cat.jpg",
    }


@pytest.mark.parametrize("outage", ["503 Slow Down", "403 Forbidden", "404 Not Found"])
def test_an_outage_is_retried_and_is_no_deletion(s3, photos, drain, export, outage):
    before = export()
    s3.outage = outage
    for photo in photos.values():
        photo.save()
    drain()
    assert (count_assets()["missing" if "404" in outage else "pending"], export()) == (5, before)
    s3.outage = None
    s3.downloads.clear()
    Asset.objects.update(available_at=timezone.now())
    drain()
    assert (count_assets()["analysed"], export(), s3.downloads) == (5, before, [])


def test_a_large_file_is_downloaded_to_disk_whatever_its_name(s3, monkeypatch):
    spools = []

    class Watched(tempfile.SpooledTemporaryFile):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            spools.append(self)

    data = bytes(range(256)) * 20
    default_storage.save("film.mp4", ContentFile(data))
    monkeypatch.setattr(files, "_MOST_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr("storages.backends.s3.tempfile", SimpleNamespace(SpooledTemporaryFile=Watched))
    with files.StoredFile(default_storage, "film.mp4").open() as file:
        assert (os.fstat(file.fileno()).st_size, file.read()) == (len(data), data)
    assert [spool._rolled for spool in spools] == [True]
    assert default_storage.max_memory_size == 0
