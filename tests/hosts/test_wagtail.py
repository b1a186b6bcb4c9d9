import pytest
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect
from wagtail.models import Collection, GroupCollectionPermission

from provenance_plugin import api
from provenance_plugin.checks import check_settings
from provenance_plugin.models import Asset, Preview
from tests.pictures import TRUE_PARENTS, lineage

from .museum.models import Artwork


@pytest.fixture
def images(admin_client, drain):
    root = Collection.add_root(name="Root")
    public, vault = (root.add_child(name=name) for name in ("Public", "Vault"))
    for name, data in lineage().items():
        collection = vault if name == "master.jpg" else public
        admin_client.post(
            "/cms/images/add/",
            {"title": name, "file": SimpleUploadedFile(name, data), "collection": collection.pk},
        )
    drain()
    return {image.title: image for image in Artwork.objects.all()}


def parents():
    found = {image.title: api.lineage(image.file).parent for image in Artwork.objects.all()}
    return {title: parent and parent.instance().title for title, parent in found.items()}


def test_retired_images_are_handed_to_wagtails_own_delete_page(images, admin_client):
    small = api.lineage(images["small.webp"].file).asset
    retire = "/cms/provenance/collection/retire/"
    admin_client.post(f"{retire}decide/", {"asset": small.pk, "outcome": "retire"})
    ((_, form),) = admin_client.get(f"{retire}hand-over/").context["groups"]
    page = admin_client.get(form.url, dict(form.fields))
    assert [item["item"] for item in page.context["items"]] == [images["small.webp"]]
    assert Artwork.objects.count() == len(images)


def test_uploading_replacing_and_deleting_in_wagtails_admin(images, admin_client, drain):
    assert parents() == TRUE_PARENTS
    mirror = images["mirror.jpg"]
    form = {
        "title": mirror.title,
        "collection": mirror.collection_id,
        "file": SimpleUploadedFile("new.jpg", lineage()["cat.jpg"]),
    }
    assert admin_client.post(f"/cms/images/{mirror.pk}/", form).status_code == 302
    admin_client.post(f"/cms/images/{images['small.webp'].pk}/delete/")
    drain()
    assert [twin.instance() for twin in api.lineage(Artwork.objects.get(pk=mirror.pk).file).identical] == [
        images["cat.jpg"]
    ]
    assert (Asset.objects.count(), Preview.objects.count()) == (4, 3)


def test_a_new_focal_point_is_no_new_analysis(images, drain):
    before = list(Asset.objects.values("content", "first_seen_at", "standing"))
    images["crop.jpg"].focal_point_x = 9
    images["crop.jpg"].save()
    drain()
    assert list(Asset.objects.values("content", "first_seen_at", "standing")) == before


def test_collection_permissions_hold_on_every_page(images, client, sign_in):
    api.protect(images["crop.jpg"].file)
    editor = sign_in("access_admin", "view_lineage", "decide_flags")
    editor.is_staff = False
    editor.save()
    editor.groups.add(group := Group.objects.create(name="Editors"))
    change = Permission.objects.get(content_type__app_label="wagtailimages", codename="change_image")
    GroupCollectionPermission.objects.create(
        group=group, collection=images["crop.jpg"].collection, permission=change
    )

    hidden = api.lineage(images["master.jpg"].file).asset
    edit_page = f"/cms/images/{images['crop.jpg'].pk}/"
    for url in (
        edit_page,
        "/cms/provenance/asset/",
        "/cms/provenance/flag/",
        f"/cms/provenance/family/{hidden.content.family_id}/",
        "/api/assets/",
    ):
        page = client.get(url).text
        assert "mirror" in page
        assert "master" not in page
    assert "not available to you" in client.get(edit_page).text
    assert client.get(f"/cms/provenance/asset/{hidden.pk}/preview.jpg").status_code == 404
    assert client.get(f"/cms/images/{images['master.jpg'].pk}/").status_code == 302


def test_the_menu_and_the_pages_need_our_permissions(images, client, sign_in):
    assert "/login/" in client.get("/cms/provenance/flag/").url
    sign_in("access_admin", "view_lineage")
    home = client.get("/cms/").text
    assert "/cms/provenance/family/" in home
    assert "/cms/provenance/flag/" not in home
    assert client.get("/cms/provenance/flag/").status_code == 302


def test_wagtails_group_editor_offers_our_permissions(images, admin_client):
    assert "correct lineage" in admin_client.get("/cms/groups/new/").text.lower()


def test_naming_the_image_model_without_our_app_is_a_mistake(settings):
    assert check_settings() == []
    settings.PROVENANCE = {"SOURCES": ["museum.Artwork.file"]}
    settings.INSTALLED_APPS = [
        app for app in settings.INSTALLED_APPS if app != "provenance_plugin.contrib.wagtail"
    ]
    assert [message.id for message in check_settings()] == ["provenance.E006"]


def test_from_an_images_edit_page_to_the_flag_queue(images, browse):
    with browse(f"/cms/images/{images['master.jpg'].pk}/") as page:
        expect(page.locator(".pv-node")).to_have_count(4)
        page.get_by_role("link", name="Protect").click()
        page.get_by_role("button", name="Protect").click()
        page.get_by_role("button", name="Provenance").click()
        page.locator(".sidebar").get_by_role("link", name="Flags").click()
        expect(page.locator(".pv-state-open")).to_have_count(3)
        page.wait_for_load_state()
        page.keyboard.press("j")
        page.keyboard.press("l")
        expect(page.get_by_text("Marked 1 flag as licensed.").first).to_be_visible()
