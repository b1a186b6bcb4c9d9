"""The worklists in the workspace and in REST, as the library changes under them."""

import csv

import pytest
from django.core.files.base import ContentFile

from provenance_plugin.models import Asset, Content, WorklistEntry
from provenance_plugin.services.visibility import AssetVisibility
from provenance_plugin.services.worklists.listing import Listing
from provenance_plugin.services.worklists.totals import Total, make_up, total_of
from tests.gallery.models import Photo
from tests.pictures import commented, credited, lineage

from .urls import ASSETS, COLLECTION, FAMILIES, named

RETIRE, API = f"{COLLECTION}retire/", "/api/worklists/"
MASTER = credited(lineage()["master.jpg"], "Jane Doe")


@pytest.fixture
def library(upload, drain):
    """The twin comes later, and so joins its family with no rebuild."""
    upload("master.jpg", MASTER)
    for name in ("crop.jpg", "mirror.jpg", "cat.jpg"):
        upload(name, lineage()[name])
    drain()
    upload("twin.jpg", MASTER)
    drain()
    return {asset.name: asset for asset in Asset.objects.select_related("content")}


def listed(client, name, **query):
    return {row["path"]: row for row in client.get(f"{API}{name}/", query).json()["results"]}


def replace(title, data):
    Photo.objects.get(title=title).image.save(f"new-{title}", ContentFile(data))


def stored():
    return sorted(WorklistEntry.objects.values_list("worklist", "asset", "reclaimed", "is_exact_twin"))


def test_pages_rest_and_csv_give_the_same_answers(library, admin_client, drain, monkeypatch):
    expected = {
        "retire": ["twin.jpg", "crop.jpg", "mirror.jpg"],
        "best": ["master.jpg"],
        "web-copies": ["cat.jpg"],
        "credits": ["mirror.jpg", "crop.jpg"],
    }
    for name, paths in expected.items():
        table = admin_client.get(f"{COLLECTION}export/", {"list": name}).getvalue().decode("utf-8-sig")
        page = admin_client.get(f"{COLLECTION}{name}/").context["page"]
        assert list(listed(admin_client, name)) == [row.file.title for row in page.rows] == paths
        assert [row["path"] for row in csv.DictReader(table.splitlines())] == paths
    assert "only-link" in listed(admin_client, "retire")["crop.jpg"]["warnings"]
    total = sum(library[name].content.length for name in expected["retire"])
    overview = admin_client.get(API).json()
    assert overview["lists"]["retire"] == {"files": 3, "bytes_reclaimed": total, "complete": True}
    assert overview["standings"] == {"original": 2, "derivative": 2, "alone": 1}

    page = admin_client.get(f"{ASSETS}{library['mirror.jpg'].pk}/").text
    assert f'The best version is <a href="{ASSETS}{library["master.jpg"].pk}/">' in page
    assert "the fullest frame" in page
    assert (
        admin_client.get(f"{FAMILIES}{library['crop.jpg'].content.family_id}/").text.count("Best version")
        == 1
    )

    monkeypatch.setattr("provenance_plugin.web.rest.worklists.PAGE_SIZE", 1)
    for name in ("retire", "credits"):
        paths, url = [], f"{API}{name}/"
        while url:
            reply = admin_client.get(url).json()
            paths, url = paths + [row["path"] for row in reply["results"]], reply["next"]
        assert paths == expected[name]

    # The database's counts, which serve a large library, agree. So does a rebuild from nothing.
    assert total_of(Listing("retire", AssetVisibility(None)), limit=1) == Total(3, total)
    assert make_up(AssetVisibility(None), limit=1) == (overview["standings"], True)
    with monkeypatch.context() as patch:
        patch.setattr("provenance_plugin.services.worklists.totals._DATABASE_RATE", 2)
        first_two = total_of(Listing("retire", AssetVisibility(None)), limit=1)
        assert (first_two.files, first_two.is_complete) == (2, False)
        standings, is_complete = make_up(AssetVisibility(None), limit=1)
        assert (sum(standings.values()), is_complete) == (2, False)
    before = stored()
    WorklistEntry.objects.all().delete()
    Content.objects.place_again(urgent=False)
    drain()
    assert stored() == before


def test_decisions_stay_until_undone_and_reach_the_hosts_delete_page(library, admin_client, drain):
    def decide(outcome, *names):
        form = {"asset": named(*map(library.get, names)), "outcome": outcome}
        return admin_client.post(f"{RETIRE}decide/", form, follow=True).text

    def outcomes():
        return {
            name: list(listed(admin_client, "retire", outcome=name)) for name in ("open", "keep", "retire")
        }

    admin_client.post(f"{RETIRE}twins/")
    decide("keep", "crop.jpg", "mirror.jpg")
    assert outcomes() == {"open": [], "keep": ["crop.jpg", "mirror.jpg"], "retire": ["twin.jpg"]}
    assert "Changed 0 of 2" in decide("retire", "crop.jpg", "master.jpg")
    admin_client.post(f"{API}retire/undo/")
    decide("keep", "crop.jpg")
    admin_client.post(f"{API}retire/", {"assets": [library["mirror.jpg"].pk], "outcome": "retire"})
    replace("crop.jpg", commented(lineage()["crop.jpg"]))
    replace("mirror.jpg", lineage()["small.webp"])
    drain()
    assert outcomes() == {"open": ["new-mirror.jpg"], "keep": ["new-crop.jpg"], "retire": ["twin.jpg"]}

    ((_, form),) = admin_client.get(f"{RETIRE}hand-over/").context["groups"]
    question = admin_client.post(form.url, dict(form.fields))
    assert [photo.title for photo in question.context["queryset"]] == ["twin.jpg"]
    assert Photo.objects.count() == len(library)

    # Once the file that was to stay is missing or gone, its twin is not handed over, even before a rebuild.
    Asset.objects.filter(name="master.jpg").update(state=Asset.State.MISSING)
    assert admin_client.get(f"{RETIRE}hand-over/").context["groups"] == []
    Photo.objects.get(title="master.jpg").delete()
    assert outcomes()["retire"] == []
    drain()
    assert not WorklistEntry.objects.filter(worklist="retire", asset=library["twin.jpg"]).exists()


def test_a_hidden_file_is_in_no_list_count_total_or_reason(library, client, sign_in):
    Photo.objects.filter(title="master.jpg").update(embargoed=True)
    user = sign_in("view_photo", "view_lineage", "correct_lineage")
    assert list(listed(client, "best")) == ["twin.jpg"]
    assert client.post(f"{API}retire/twins/").json()["changed"] == 0

    Photo.objects.filter(title="twin.jpg").update(restricted=True)
    assert {path: row["other_path"] for path, row in listed(client, "retire").items()} == {
        "mirror.jpg": "crop.jpg"
    }
    assert "cropped" not in listed(client, "retire")["mirror.jpg"]["grounds"]
    assert client.get(f"{API}best/{library['mirror.jpg'].pk}/").json()["best"] == library["crop.jpg"].pk
    overview = client.get(API).json()
    assert overview["lists"]["retire"]["bytes_reclaimed"] == library["mirror.jpg"].content.length
    assert (overview["lists"]["credits"]["files"], sum(overview["standings"].values())) == (0, 3)
    request = client.get(COLLECTION).wsgi_request
    assert total_of(Listing("retire", AssetVisibility(request)), limit=1) == Total(0, is_complete=False)

    client.post(f"{RETIRE}decide/", {"asset": library["mirror.jpg"].pk, "outcome": "retire"})
    assert not user.has_perm("gallery.delete_photo")
    assert [form for _, form in client.get(f"{RETIRE}hand-over/").context["groups"]] == [None]
