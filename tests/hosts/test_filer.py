import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from filer.models import File, Folder, FolderPermission, Image
from playwright.sync_api import expect

from provenance_plugin import api
from provenance_plugin.models import Asset, Content
from tests.pictures import TRUE_PARENTS, lineage, opened, saved


@pytest.fixture
def files(admin_client, drain):
    public, vault = (Folder.objects.create(name=name) for name in ("Public", "Vault"))
    for name, data in (lineage() | {"guide.txt": b"Opening hours."}).items():
        folder = vault if name == "master.jpg" else public
        kind = {"jpg": "image/jpeg", "webp": "image/webp", "txt": "text/plain"}[name.split(".")[1]]
        upload = {"file": SimpleUploadedFile(name, data, kind)}
        assert (
            "error"
            not in admin_client.post(f"/admin/filer/clipboard/operations/upload/{folder.pk}/", upload).json()
        )
    drain()
    return {file.original_filename: file for file in File.objects.all()}


def parents():
    found = {str(image): api.lineage(image.file).parent for image in Image.objects.all()}
    return {name: parent and str(parent.instance()) for name, parent in found.items()}


def act(client, action, file, **form):
    chosen = {"action": action, "_selected_action": f"file-{file.pk}", "post": "yes"}
    assert client.post(f"/admin/filer/folder/{file.folder_id}/list/", chosen | form).status_code < 400


def test_uploading_replacing_and_deleting(files, admin_client, drain):
    assert parents() == TRUE_PARENTS
    assert api.lineage(files["guide.txt"].file).standing == "not-a-picture"
    paw = saved(opened(lineage()["cat.jpg"]).crop((33, 20, 400, 280)))
    changed = admin_client.post(
        f"/admin/filer/image/{files['mirror.jpg'].pk}/change/",
        {"file": SimpleUploadedFile("paw.jpg", paw, "image/jpeg"), "is_public": "on"},
    )
    assert changed.status_code == 302
    act(admin_client, "delete_files_or_folders", files["small.webp"])
    drain()
    assert api.lineage(File.objects.get(pk=files["mirror.jpg"].pk).file).parent.instance() == files["cat.jpg"]
    assert Content.objects.count() == 4


def test_a_private_file_keeps_its_place_and_is_read_from_the_private_storage(files, drain, run):
    master = files["master.jpg"]
    master.is_public = False
    master.save()
    drain()
    assert "smedia" in master.file.path
    assert "agree" in run("provenance_check", "--hashes", "--dry-run")
    assert parents() == TRUE_PARENTS


def test_a_copy_that_is_then_resized_in_place_becomes_a_child(files, admin_client, drain):
    cat = files["cat.jpg"]
    act(admin_client, "copy_files_and_folders", cat, destination=files["master.jpg"].folder_id, suffix="web")
    drain()
    copy = Image.objects.latest("pk")
    assert [twin.instance() for twin in api.lineage(cat.file).identical] == [copy]
    act(admin_client, "resize_images", copy, width=300, height=200)
    drain()
    found = api.lineage(copy.file)
    assert (found.parent.instance(), found.edits[0]) == (cat, "downscale")


def test_folder_permissions_hold(files, client, sign_in):
    reader = sign_in("view_lineage", "can_use_directory_listing", "view_image")
    FolderPermission.objects.create(
        folder=files["crop.jpg"].folder,
        user=reader,
        type=FolderPermission.THIS,
        can_read=FolderPermission.ALLOW,
    )
    hidden = Asset.objects.get(object_id=files["master.jpg"].pk)
    assets = "/admin/provenance_plugin/asset/"
    for url in (f"/admin/filer/image/{files['crop.jpg'].pk}/change/", assets, f"{assets}export/"):
        page = client.get(url).getvalue().decode()
        assert "mirror.jpg" in page
        assert "master" not in page
    assert client.get(f"{assets}{hidden.pk}/preview.jpg").status_code == 404


def test_an_images_page_draws_its_forest(files, browse):
    with browse(f"/admin/filer/image/{files['crop.jpg'].pk}/change/") as page:
        expect(page.locator(".pv-current")).to_contain_text("Cropped to 71%")
        page.get_by_role("link", name="mirror.jpg", exact=True).click()
        page.get_by_role("link", name="Open in the library").click()
        expect(page.locator(".pv-current")).to_contain_text("Mirrored")
