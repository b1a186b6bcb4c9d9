import os
import subprocess
import sys

from django.core.files.uploadedfile import SimpleUploadedFile

from django_app.library.models import Collection, Picture
from provenance_plugin.models import Asset
from tests.pictures import write_files

UPLOAD = "/admin/library/picture/upload/"


def test_many_files_in_one_upload_share_their_details(admin_client, transactional_db):
    collection = Collection.objects.create(name="Harbour")
    files = [SimpleUploadedFile(name, data) for name, data in {"Café.JPG": b"a", "empty.png": b""}.items()]
    admin_client.post(UPLOAD, {"uploads": files, "credit": "Port archive", "collection": collection.pk})
    assert list(collection.pictures.values_list("title", "credit")) == [
        ("Café", "Port archive"),
        ("empty", "Port archive"),
    ]
    assert Asset.objects.count() == 2


def test_an_upload_without_files_says_so(admin_client):
    assert "This field is required" in admin_client.post(UPLOAD, {"credit": "x"}).text


def test_files_are_served_to_signed_in_users_only_and_never_as_pages(admin_client, client):
    url = Picture.objects.create(title="Page", file=SimpleUploadedFile("page.html", b"<script>")).file.url
    assert client.get(url).status_code == 302
    assert admin_client.get(url)["Content-Disposition"].startswith("attachment")
    assert admin_client.get("/media/../secret-key").status_code == 404


def test_importing_a_folder_twice_adds_only_what_is_new(run, tmp_path):
    folder = write_files(tmp_path / "scans", {"a/1.jpg": b"a", "b/1.jpg": b"b", ".git/config": b"c"})
    run("import_pictures", folder)
    write_files(folder, {"2.jpg": b"d"})
    run("import_pictures", folder)
    assert sorted(picture.file.read() for picture in Picture.objects.all()) == [b"a", b"b", b"d"]


def test_with_debug_off_the_site_passes_the_deployment_checks(tmp_path):
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "django_app.settings", "DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    assert "no issues" in subprocess.check_output(command, env=environment, text=True)
