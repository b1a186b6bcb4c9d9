"""django-storages and Azure's own client, against a stand-in for Blob Storage on loopback."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from azure.core.exceptions import HttpResponseError
from storages.backends.azure_storage import AzureStorage

from provenance_plugin.engine.core.errors import UnreadablePicture
from provenance_plugin.sources.files import StoredFile

DATA = b"the bytes of a blob"
LENGTHS = {"small.jpg": len(DATA), "huge.tif": 1 << 50}


@pytest.fixture
def azure():
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            length = LENGTHS.get(name, 0)
            self.send_response(403 if name == "locked.jpg" else 200 if length else 404)
            self.send_header("Content-Length", length)
            self.send_header("Content-Range", f"bytes 0-{length - 1}/{length}")
            self.send_header("Last-Modified", "Fri, 01 Jan 2027 00:00:00 GMT")
            self.send_header("x-ms-blob-type", "BlockBlob")
            if not length:
                self.send_header(
                    "x-ms-error-code", "AuthorizationFailure" if "locked" in name else "BlobNotFound"
                )
            self.end_headers()
            return name

        def do_GET(self):
            seen.downloads.append(self.do_HEAD())
            self.wfile.write(DATA)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        storage = AzureStorage(
            azure_container="media",
            connection_string=f"AccountName=test;AccountKey={base64.b64encode(b'test').decode()};"
            f"BlobEndpoint=http://127.0.0.1:{server.server_port}/test",
        )
        seen = SimpleNamespace(downloads=[], file=lambda name: StoredFile(storage, name))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield seen
        server.shutdown()


def test_a_blob_is_downloaded_once_and_only_to_be_read(azure):
    assert azure.file("small.jpg").stamp().startswith(f"{len(DATA)}@")
    with pytest.raises(UnreadablePicture, match="too large"):
        azure.file("huge.tif").open()
    assert azure.downloads == []
    with azure.file("small.jpg").open() as file:
        assert (file.read(), azure.downloads) == (DATA, ["small.jpg"])


def test_a_missing_blob_is_a_missing_file_and_a_refusal_is_not(azure):
    with pytest.raises(FileNotFoundError):
        azure.file("gone.jpg").open()
    with pytest.raises(HttpResponseError):
        azure.file("locked.jpg").open()
