import re

import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from provenance_plugin.admin import pages
from provenance_plugin.models import Asset, Family
from tests.gallery.models import Photo
from tests.pictures import lineage, opened

ASSETS, FAMILIES = "/admin/provenance_plugin/asset/", "/admin/provenance_plugin/family/"


@pytest.fixture
def assets(upload, drain):
    for name, data in lineage().items():
        upload(name, data)
    drain()
    return {asset.name: asset for asset in Asset.objects.all()}


def sign_in(client, *permissions):
    user = User.objects.create_user("archivist", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client.force_login(user)


def urls_of(asset):
    return [f"{ASSETS}{asset.pk}/{rest}" for rest in ("", "panel/", "preview.jpg")]


def pages_showing(asset):
    host = "/admin/gallery/photo/"
    return [*urls_of(asset)[:2], f"{FAMILIES}{asset.content.family_id}/", f"{host}{asset.object_id}/change/"]


def test_every_view_of_a_family_draws_its_forest(assets, admin_client):
    for url in pages_showing(assets["crop.jpg"]):
        page = admin_client.get(url).text
        assert re.findall(r'class="pv-title"[^>]*>([^<]+)', page) == [
            "master.jpg",
            "crop.jpg",
            "mirror.jpg",
            "small.webp",
        ]
        assert page.count("Earliest version held") == 1
        assert "Cropped to 71%" in page
    assert opened(admin_client.get(urls_of(assets["crop.jpg"])[2]).content).size == (469, 361)


def test_the_hosts_list_says_where_each_file_stands(assets, admin_client, upload):
    upload("new.jpg", b"bytes")
    cells = re.findall(r'class="pv-cell".*?>(\w+)</a>', admin_client.get("/admin/gallery/photo/").text)
    assert sorted(cells) == ["Alone", "Derivative", "Derivative", "Derivative", "Original", "Pending"]


def test_a_skipped_file_shows_its_reason(upload, drain, admin_client):
    upload("empty.jpg", b"")
    drain()
    for url in (f"{ASSETS}?show=skipped", urls_of(Asset.objects.get())[0]):
        assert "the file is empty" in admin_client.get(url).text


def test_visitors_and_staff_without_our_permission_get_nothing(assets, client):
    urls = [ASSETS, FAMILIES, f"{FAMILIES}{Family.objects.get().pk}/", *urls_of(assets["crop.jpg"])]
    assert {client.get(url).status_code for url in urls} == {302}
    sign_in(client, "view_photo")
    assert {client.get(url).status_code for url in urls} == {403}
    assert "master.jpg" not in client.get(pages_showing(assets["crop.jpg"])[-1]).text


def test_our_permission_shows_nothing_that_the_host_withholds(assets, client):
    sign_in(client, "view_asset")
    assert {
        client.get(url).status_code
        for url in [*urls_of(assets["crop.jpg"]), f"{FAMILIES}{Family.objects.get().pk}/"]
    } == {404}
    assert all(".jpg" not in client.get(url).text for url in (ASSETS, FAMILIES))


@pytest.mark.parametrize("rule", ["embargoed", "restricted"])
def test_a_hidden_relative_gives_away_no_name_or_picture(assets, client, rule):
    Photo.objects.filter(title="master.jpg").update(**{rule: True})
    sign_in(client, "view_asset", "view_photo")
    hidden = urls_of(assets["master.jpg"])
    assert {client.get(url).status_code for url in hidden} == {404}
    for url in (ASSETS, FAMILIES, *pages_showing(assets["crop.jpg"])):
        page = client.get(url).text
        assert "master" not in page
        assert hidden[0] not in page
        assert "Earliest version held" not in page
    assert "not available to you" in page


def test_titles_stay_text(assets, admin_client):
    Photo.objects.update(title='<script>alert("x")</script>')
    for url in (ASSETS, FAMILIES, *pages_showing(assets["crop.jpg"])):
        page = admin_client.get(url).text
        assert "&lt;script&gt;" in page
        assert "<script>alert" not in page


def test_paging_passes_over_hidden_assets_and_repeats_none(upload, client, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    for number in range(14):
        upload("a.jpg", b"bytes", title=f"photo-{number}", embargoed=number % 3 > 0)
    sign_in(client, "view_asset", "view_photo")
    seen, queries = [], [""]
    while queries:
        page = client.get(ASSETS + queries[0]).text
        seen += re.findall(r"photo-(\d+)", page)
        queries = re.findall(r'href="(\?before=\d+)"', page)
    assert seen == ["12", "9", "6", "3", "0"]


def test_query_counts_do_not_grow_with_the_family(assets, admin_client, upload, drain):
    def counts():
        for url in (ASSETS, FAMILIES, "/admin/gallery/photo/", *pages_showing(assets["crop.jpg"])):
            admin_client.get(url)
            with CaptureQueriesContext(connection) as queries:
                admin_client.get(url)
            yield len(queries)

    before = list(counts())
    for name, data in lineage().items():
        upload(name, data)
    drain()
    assert list(counts()) == before
