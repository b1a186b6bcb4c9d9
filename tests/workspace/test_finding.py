"""Finding one's way: the filter, empty lists, Status and the host's list."""

import re

import pytest

from provenance_plugin.models import Asset
from provenance_plugin.services import titles
from tests.gallery.models import Photo
from tests.pictures import lineage

from .urls import ASSETS, FAMILIES, HOST, named


def listed(client, **query):
    return [visible.title for visible, *_ in client.get(ASSETS, query).context["rows"]]


@pytest.mark.parametrize("titles_read", [0, 1000])
def test_the_filter_finds_titles_and_file_names(upload, drain, admin_client, monkeypatch, titles_read):
    monkeypatch.setattr(titles, "_TITLES_READ", titles_read)
    for name, title in {"0001.tif": "Baths master", "0002.tif": "Baths, web", "pool.tif": "100%"}.items():
        upload(name, b"", title=title)
    drain()
    assert (
        listed(admin_client, q="Baths master") == listed(admin_client, q="MASTER baths") == ["Baths master"]
    )
    assert listed(admin_client, q="baths") == ["Baths, web", "Baths master"]
    assert listed(admin_client, q="pool") == listed(admin_client, q="%") == ["100%"]
    assert listed(admin_client, q="harbour") == []


def test_the_filter_finds_a_computed_title_and_no_hidden_one(upload, client, sign_in, monkeypatch):
    monkeypatch.setattr(Photo, "__str__", lambda photo: f"Plate: {photo.title}")
    upload("a.jpg", b"", title="Église")
    upload("b.jpg", b"", title="Église, embargoed", embargoed=True)
    sign_in("view_lineage", "view_photo")
    assert listed(client, q="plate: église") == ["Plate: Église"]


def test_a_viewer_without_the_hosts_permission_is_not_told_that_the_library_is_empty(upload, client, sign_in):
    sign_in("view_lineage")
    assert "No assets yet" in client.get(ASSETS).text
    upload("a.jpg", b"")
    for url in (ASSETS, FAMILIES, f"{ASSETS}status/"):
        page = client.get(url).text
        assert "does not have permission" in page
        assert not re.search("No assets yet|No families here", page)


def test_status_counts_and_lists_the_files_that_were_passed_over(upload, drain, admin_client):
    upload("minutes.txt", b"No picture here.")
    drain()
    page = admin_client.get(f"{ASSETS}status/?show=passed_over").text
    assert "<strong>1</strong> passed over" in page
    assert "minutes.txt" in page


def test_standings_are_told_only_of_visible_assets(upload, drain, client, sign_in):
    upload("cat.jpg", lineage()["cat.jpg"])
    upload("hidden.jpg", b"", embargoed=True)
    sign_in("view_lineage", "view_photo")

    def standings():
        found = client.get(f"{ASSETS}standings/?asset={named(*Asset.objects.all())}").json()
        return [(row["words"], row["waiting"]) for row in found.values()]

    assert standings() == [("Pending", True)]
    drain()
    assert standings() == [("Alone", False)]


def test_a_thumbnail_in_a_raw_id_popup_picks_its_row(upload, admin_client):
    photo = upload("a.jpg", b"")
    assert (
        f'class="pv-cell" href="#" data-popup-opener="{photo.pk}"'
        in admin_client.get(f"{HOST}?_popup=1").text
    )
    assert f'class="pv-cell" href="{ASSETS}' in admin_client.get(HOST).text
