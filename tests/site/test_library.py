import errno
import os
import subprocess
import sys

import pytest
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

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


AWKWARD_NAMES = ["図" * 100 + ".jpg", "★", "$$$", "★.★", "." * 9, "a." + "b" * 240, " spaced .png"]


def test_files_with_awkward_names_are_all_stored(admin_client):
    admin_client.post(UPLOAD, {"uploads": [SimpleUploadedFile(name, b"a") for name in AWKWARD_NAMES * 2]})
    assert [picture.file.read() for picture in Picture.objects.all()] == [b"a"] * 2 * len(AWKWARD_NAMES)
    assert Picture.objects.earliest("pk").title == "図" * 100


def test_an_import_takes_awkward_names(run, tmp_path):
    run("import_pictures", write_files(tmp_path / "scans", dict.fromkeys(["$$$", "図" * 84, "z.jpg"], b"a")))
    assert Picture.objects.count() == 3


def test_files_past_the_limit_are_named_and_the_others_kept(admin_client, media):
    files = [SimpleUploadedFile(f"{number}.jpg", b"a") for number in range(1, 503)]
    page = admin_client.post(UPLOAD, {"uploads": files, "credit": "x"}, follow=True).text
    assert "2 files were not stored (one upload takes 500 files): 501.jpg, 502.jpg" in page
    assert Picture.objects.filter(credit="x").count() == len(list(media.rglob("*.jpg"))) == 500
    assert Picture.objects.get(title="500").file.read() == b"a"


def test_a_file_that_the_storage_refuses_is_named_and_the_others_kept(admin_client, monkeypatch):
    def save(storage, name, content, save=FileSystemStorage._save):
        if "large" in name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return save(storage, name, content)

    monkeypatch.setattr(FileSystemStorage, "_save", save)
    files = [SimpleUploadedFile(name, b"a") for name in ("large.mp4", "small.pdf")]
    page = admin_client.post(UPLOAD, {"uploads": files}, follow=True).text
    assert "(No space left on device): large.mp4" in page
    assert Picture.objects.get().title == "small"


@pytest.mark.parametrize("url, field", [(UPLOAD, "uploads"), ("/admin/library/picture/add/", "file")])
def test_a_form_that_is_sent_twice_stores_its_file_once(admin_client, monkeypatch, url, field):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", url != UPLOAD)
    token = str(admin_client.get(url).context["csrf_token"])
    for _ in range(2):
        form = {"csrfmiddlewaretoken": token, "title": "A", field: SimpleUploadedFile("a.jpg", b"bytes")}
        assert admin_client.post(url, form).status_code == 302
    assert Picture.objects.get().file.read() == b"bytes"


@pytest.mark.parametrize(
    "permissions, home",
    [
        ((), "/admin/"),
        (("add_picture",), UPLOAD),
        (("change_picture",), "/admin/library/picture/"),
        (("view_picture", "view_lineage"), "/admin/provenance_plugin/collection/"),
    ],
)
def test_everyone_on_the_staff_has_a_home_page(client, sign_in, permissions, home):
    sign_in(*permissions)
    response = client.get("/", follow=True)
    assert (response.status_code, response.wsgi_request.path) == (200, home)


def test_staff_who_may_only_add_see_their_upload_succeed(client, sign_in):
    sign_in("add_picture")
    response = client.post(UPLOAD, {"uploads": SimpleUploadedFile("a.jpg", b"a")}, follow=True)
    assert "Uploaded 1 file." in response.text
    assert "add_id_collection" not in response.text
    assert client.get(Picture.objects.get().file.url).status_code == 403


def test_permission_to_change_opens_the_file(client, sign_in):
    sign_in("change_picture")
    picture = Picture.objects.create(title="A", file=SimpleUploadedFile("a.jpg", b"a"))
    assert client.get(picture.file.url).getvalue() == b"a"
