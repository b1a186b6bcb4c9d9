"""A delivery checked through the queue, for viewers with different rights."""

import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from provenance_plugin import api
from provenance_plugin.models import Asset, Content, Match, Picture, Query, StoredFeatures
from provenance_plugin.queue import query_rows
from provenance_plugin.worker.background import Background
from tests.gallery.models import Photo
from tests.pictures import commented, lineage, opened, photo, saved

from .urls import COLLECTION

API, FILES, ROCKET = "/api/worklists/delivery/", lineage(), saved(photo("rocket"), quality=92)
LAUNCH = saved(opened(ROCKET).crop((40, 20, 600, 400)), quality=80)


@pytest.fixture
def case(upload, drain):
    for name in ("crop.jpg", "mirror.jpg"):
        upload(name, FILES[name])
    protected = api.protect(upload("rocket.jpg", ROCKET).image)
    drain()
    return protected


def form(files):
    return {"files": [SimpleUploadedFile(name, data) for name, data in files.items()]}


def check(client, **files):
    rows = client.post(API, form(files)).json()
    return {row["path"]: (row["status"], row["match"], *row["grounds"][:1]) for row in rows}


def test_each_file_is_new_held_better_or_protected_and_none_is_kept(case, running_worker, admin_client):
    def stored():
        return [model.objects.count() for model in (Asset, Content, Picture, Match, StoredFeatures, Query)]

    before = stored()
    delivery = {
        "same": FILES["crop.jpg"],
        "retagged": commented(FILES["crop.jpg"]),
        "master": FILES["master.jpg"],
        "thumbnail": saved(opened(FILES["mirror.jpg"]).reduce(2), quality=70),
        "cat": FILES["cat.jpg"],
        "launch": LAUNCH,
        "empty": b"",
    }
    assert check(admin_client, **delivery) == {
        "same": ("held", "crop.jpg", "same-bytes"),
        "retagged": ("held", "crop.jpg", "same-pixels"),
        "master": ("better", "crop.jpg", "fullest"),
        "thumbnail": ("held", "crop.jpg", "less-detail"),
        "cat": ("new", None),
        "launch": ("protected", "rocket.jpg"),
        "empty": ("skipped", None),
    }
    table = admin_client.post(f"{API}csv/", form({"=launch": LAUNCH, "notes": b"words"})).content
    launch, notes = csv.DictReader(table.decode("utf-8-sig").splitlines())
    assert (launch["path"], launch["case"], notes["reason"][:12]) == (
        "'=launch",
        str(case.pk),
        "not an image",
    )
    assert stored() == before


def test_the_answer_rests_only_on_what_the_viewer_may_see(case, running_worker, client, sign_in):
    sign_in("view_photo", "view_lineage")
    assert check(client, launch=LAUNCH) == {"launch": ("held", "rocket.jpg", "cropped")}

    sign_in("view_photo", "view_lineage", "decide_flags", name="lawyer")
    Photo.objects.filter(title__in=["crop.jpg", "rocket.jpg"]).update(embargoed=True)
    assert check(client, same=FILES["crop.jpg"], launch=LAUNCH) == {
        "same": ("better", "mirror.jpg", "least-altered"),
        "launch": ("new", None),
    }


def test_a_file_too_large_for_a_row_gets_the_same_answer(case, running_worker, admin_client, monkeypatch):
    monkeypatch.setattr(query_rows, "PART_BYTES", 10_000)
    with Background():
        assert check(admin_client, master=FILES["master.jpg"]) == {
            "master": ("better", "crop.jpg", "fullest")
        }


def test_too_many_files_or_no_worker_is_said_plainly(transactional_db, admin_client):
    many = {str(number): b"x" for number in range(21)}
    assert admin_client.post(API, form(many)).status_code == 400
    assert "at most 20 files" in admin_client.post(f"{COLLECTION}delivery/", form(many)).text
    assert admin_client.post(API, form({"cat": FILES["cat.jpg"]})).status_code == 503
