"""Searching by a page, a PDF or a video, and finding the files that show a picture."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import av
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections, transaction
from PIL import ImageOps

from provenance_plugin import api
from provenance_plugin.engine.stages import Engine
from provenance_plugin.models import Asset, Content, Query
from provenance_plugin.worker.background import Background

from .gallery.models import Photo
from .layouts import printed_page, text_page
from .pictures import photo, saved

NAMES = ("chelsea", "coffee")


def page():
    return printed_page([photo(name) for name in NAMES])


def document(seed=0):
    """The cat is on the second page."""
    cover, inside = text_page(seed), printed_page([photo("chelsea")], seed)[0]
    return saved(cover, "PDF", save_all=True, append_images=[inside], quality=90)


def slide_show():
    """The coffee is shown from the second second to the fourth."""
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as video:
        stream = video.add_stream("mpeg4", 5, width=640, height=480, bit_rate=4_000_000)
        for name in ("rocket", "coffee", "astronaut"):
            for _ in range(10):
                video.mux(stream.encode(av.VideoFrame.from_image(ImageOps.pad(photo(name), (640, 480)))))
        video.mux(stream.encode())
    return file.getvalue()


def search(data):
    return api.search(io.BytesIO(data), timeout=120)


@pytest.fixture
def stills(upload, drain):
    uploaded = {name: upload(f"{name}.jpg", saved(photo(name))) for name in NAMES}
    api.protect(uploaded["chelsea"].image)
    drain()
    return uploaded


@pytest.fixture
def published(stills, upload, drain):
    upload("issue.pdf", document())
    drain()


def test_each_picture_on_a_page_is_found_at_its_place(stills, running_worker, admin_client):
    sheet, boxes = page()
    reply = admin_client.post("/api/search/", {"picture": SimpleUploadedFile("page.jpg", saved(sheet))})
    found = {hit["asset"]["name"]: hit for hit in reply.json()}
    assert found.keys() == {f"{name}.jpg" for name in NAMES}
    for name, box in zip(NAMES, boxes, strict=True):
        hit, shares = (
            found[f"{name}.jpg"],
            [edge / side for edge, side in zip(box, sheet.size * 2, strict=True)],
        )
        assert (hit["relation"], hit["shown_in"], hit["page"]) == ("component", "query", None)
        assert hit["region"] == pytest.approx(shares, abs=0.03)
    checked = api.check(io.BytesIO(saved(sheet)), timeout=120)
    assert (checked.is_protected, checked.is_copy) == (True, False)


def test_a_document_and_a_video_are_searched_by_page_and_second(stills, running_worker, admin_client):
    form = {"picture": SimpleUploadedFile("issue.pdf", document())}
    assert (
        "Shown in your file, page 2" in admin_client.post("/admin/provenance_plugin/asset/search/", form).text
    )
    (hit,) = search(slide_show())
    assert (hit.asset.name, hit.relation, 2 <= hit.seconds < 4) == ("coffee.jpg", "component", True)
    with Background(), transaction.atomic():
        assert api.check(io.BytesIO(document()), timeout=120).is_protected
    assert (Query.objects.count(), Content.objects.count()) == (0, 2)


def test_a_long_search_delays_no_other(stills, running_worker, monkeypatch):
    reading, go_on, describe_parts = threading.Event(), threading.Event(), Engine.describe_parts

    def slowly(*arguments):
        reading.set()
        go_on.wait(120)
        yield from describe_parts(*arguments)

    monkeypatch.setattr(Engine, "describe_parts", slowly)
    with ThreadPoolExecutor(1) as thread:
        long = thread.submit(search, document())
        assert reading.wait(120)
        assert [hit.asset.name for hit in search(saved(photo("coffee"), quality=60))] == ["coffee.jpg"]
        go_on.set()
        assert [(hit.asset.name, hit.page) for hit in long.result()] == [("chelsea.jpg", 2)]
        thread.submit(connections.close_all)


def test_a_picture_finds_the_document_that_shows_it_and_a_held_document_its_pictures(
    published, running_worker
):
    def places(data):
        return [(hit.asset.name, hit.relation, hit.shown_in, hit.page) for hit in search(data)]

    assert places(saved(photo("chelsea"), quality=60)) == [
        ("chelsea.jpg", "derivative", None, None),
        ("issue.pdf", "component", "asset", 2),
    ]
    with Photo.objects.get(title="issue.pdf").image.open() as file:
        assert places(file.read()) == [
            ("issue.pdf", "identical", None, None),
            ("chelsea.jpg", "component", "query", 2),
        ]


def test_a_lineage_lists_the_uses_that_the_viewer_may_see(published, client, sign_in):
    def uses(name, kind):
        found = client.get(f"/api/assets/{Asset.objects.get(name=name).pk}/").json()[kind]
        return [(use["asset"]["name"], use["page"], len(use["region"])) for use in found]

    sign_in("view_lineage", "view_photo")
    assert uses("chelsea.jpg", "used_in") == [("issue.pdf", 2, 4)]
    assert uses("issue.pdf", "contains") == [("chelsea.jpg", 2, 4)]
    Photo.objects.filter(title="issue.pdf").update(embargoed=True)
    assert uses("chelsea.jpg", "used_in") == []


def test_a_protected_work_counts_after_its_row_is_deleted(stills, drain, request):
    stills["chelsea"].delete()
    drain()
    request.getfixturevalue("running_worker")
    checked = api.check(io.BytesIO(saved(photo("chelsea"), quality=60)), timeout=120)
    assert (checked.is_protected, checked.hits) == (True, [])
