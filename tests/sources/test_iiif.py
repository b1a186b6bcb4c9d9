import json
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.checks import check_settings
from provenance_plugin.models import Asset
from provenance_plugin.models.entries import Entry
from provenance_plugin.sources import locate, web_client
from provenance_plugin.sources.iiif_documents import read_document
from provenance_plugin.sources.web_client import FetchFailed
from tests.pictures import lineage

from .iiif_server import collection, endless, iiif_server, manifest, manifest_2, redirect, status


@pytest.fixture
def site(settings, tmp_path):
    def configure(**options):
        source = {"URL": f"{site.url}/top", "PATH": tmp_path / "iiif", "DELAY_SECONDS": 0, "RECHECK_DAYS": 0}
        settings.PROVENANCE = {"IIIF": {"prints": source | options}}

    with iiif_server() as site:
        site.configure = configure
        site.pages |= {"/top": collection("/m1", "/m2"), "/m1": manifest("/a"), "/m2": manifest("/b")}
        site.pages |= {"/a": b"a", "/b": b"b"}
        configure()
        yield site


@pytest.fixture
def pauses(monkeypatch):
    """The client's pauses, which then take no time."""
    seconds = []
    monkeypatch.setattr(web_client, "time", SimpleNamespace(sleep=seconds.append, time=lambda: 0))
    return seconds


def copies():
    found = []
    for file in locate(Asset.objects.all()).values():
        with file.open() as stream:
            found.append(stream.read())
    return sorted(found)


def test_a_paged_collection_of_both_versions_is_analysed(site, scan, drain, admin_client, client, sign_in):
    files, url = lineage(), site.url
    service_2 = {"@id": f"{url}/master", "profile": "http://iiif.io/api/image/2/level1.json"}
    service_3 = [
        {"id": f"{url}/login", "type": "AuthCookieService1"},
        {"id": "/crop", "type": "ImageService3"},
    ]
    page = {"@type": "sc:Collection", "manifests": [{"@id": f"{url}/moved"}], "next": f"{url}/page2"}
    site.pages = {
        "/top": {"@type": "sc:Collection", "first": f"{url}/page1"},
        "/page1": page,
        "/page2": {
            "@type": "sc:Collection",
            "members": [{"@id": f"{url}/v3"}],
            "next": {"@id": f"{url}/page1"},
        },
        "/moved": redirect("/v2"),
        "/v2": manifest_2(
            {"@id": "/thumbnail", "@type": "dctypes:Image", "service": service_2}, label="Master"
        ),
        "/v3": collection(f"{url}/m3", f"{url}/top"),
        "/m3": manifest({"id": "/thumbnail", "type": "Image", "service": service_3}, label="Detail"),
        "/master/full/full/0/default.jpg": files["master.jpg"],
        "/crop/full/max/0/default.jpg": files["crop.jpg"],
    }
    assert not scan()
    drain()
    assert sorted(site.asked) == sorted(site.pages)  # Each was asked for once, and workers asked for nothing.
    crop = Asset.objects.get(object_id=f"{url}/crop")
    (parent,) = admin_client.get(f"/api/assets/{crop.pk}/").json()["ancestors"]
    assert parent["object_id"] == f"{url}/master"
    assert sorted(Entry.objects.values_list("title", flat=True)) == ["Detail", "Master"]
    sign_in("view_lineage")
    assert client.get("/api/assets/").json()["results"] == []


def test_choices_regions_shared_images_and_a_service_that_refuses(site, scan):
    small = {"id": "/small é", "type": "Image", "service": [{"id": "/s", "type": "ImageService3"}]}
    region = {"type": "SpecificResource", "source": {"id": "/a", "type": "Image"}}
    choice = {"type": "Choice", "items": [small, {"id": "/b", "type": "Image"}]}
    site.pages |= {"/m1": manifest(region, choice, {"id": "/talk", "type": "Sound"}), "/small%20%C3%A9": b"s"}
    assert not scan()
    assert (copies(), site.asked.count("/b")) == ([b"a", b"b", b"s"], 1)
    assert Entry.objects.get(name=f"{site.url}/a").title == "Prints, p. 1"


def test_a_rescan_fetches_only_what_changed_and_removes_what_was_withdrawn(site, scan, tmp_path):
    scan()
    site.pages["/a"], site.sent[:] = b"new", []
    assert not scan()
    assert (copies(), site.sent) == ([b"b", b"new"], ["/top", "/m1", "/a", "/m2"])
    site.configure(RECHECK_DAYS=1)
    site.pages["/top"], site.asked[:] = collection("/m1"), []
    assert not scan()
    assert (copies(), site.asked) == ([b"new"], ["/top", "/m1"])
    assert sum(path.is_file() for path in (tmp_path / "iiif").rglob("*")) == 1


FAULTS = {
    "answered 500": status(500),
    "answered 404": status(404),
    "answered 503": status(503),
    "is not a": status(200, b"<html>Back soon", {"Content-Type": "text/html"}),
    "cut short": status(200, b"half", {"Content-Length": 8}),
    "is over": status(200, b"", {"Content-Length": 5 << 30}),
    "connection failed": lambda handler: None,
    "not an http": redirect("mailto:archive@example.org"),
}


@pytest.mark.parametrize("path", ["/top", "/m1", "/a"])
def test_a_failure_is_reported_and_loses_nothing(site, scan, path):
    scan()
    for words, fault in (FAULTS | {"too many redirects": redirect(path)}).items():
        site.pages[path] = fault
        assert words in scan("--forget-missing")
        assert copies() == [b"a", b"b"]


def test_a_place_that_cannot_hold_copies_ends_the_fetching(site, scan, tmp_path):
    (tmp_path / "iiif").touch()
    assert "could not be stored" in scan()
    assert site.asked == ["/top", "/m1", "/a"]


def test_an_empty_collection_is_an_outage_until_it_is_confirmed(site, scan):
    scan()
    site.pages["/top"] = collection()
    assert "lists no image" in scan()
    assert copies() == [b"a", b"b"]
    assert not scan("--forget-missing")
    assert copies() == []


def test_a_slow_reply_is_given_up_and_the_next_scan_gets_it(site, scan):
    site.configure(TIMEOUT_SECONDS=2)
    site.pages["/a"] = [endless, b"a"]
    assert "no whole reply came in 2 s" in scan()
    assert copies() == [b"b"]
    site.configure()
    assert not scan()
    assert copies() == [b"a", b"b"]


def test_only_named_hosts_are_asked_whether_by_link_or_by_redirect(site, scan):
    with iiif_server() as other:
        other.pages |= {"/m": manifest("/c"), "/a": b"a", "/b": b"b", "/c": b"c"}
        site.pages |= {
            "/top": collection("/m1", f"{other.url}/m"),
            "/m1": manifest("/a", f"{other.url}/b"),
            "/a": redirect(f"{other.url}/a"),
        }
        assert scan().count("is not among the source's HOSTS") == 3
        assert (other.asked, copies()) == ([], [])
        site.configure(HOSTS=[other.host])
        assert not scan()
        assert copies() == [b"a", b"b", b"c"]


def test_it_pauses_before_each_request_and_waits_as_it_is_told(site, scan, pauses):
    site.configure(DELAY_SECONDS=3)
    site.pages["/a"] = [status(429, headers={"Retry-After": 40}), b"a"]
    assert not scan()
    assert (pauses, copies()) == ([3, 3, 3, 40, 3, 3], [b"a", b"b"])


@pytest.mark.parametrize(("headers", "requests"), [({}, 15), ({"Retry-After": 3600}, 1)])
def test_a_host_that_stays_busy_is_left_alone(site, scan, pauses, headers, requests):
    images = {f"/{number}": status(503, headers=headers) for number in range(60)}
    site.pages |= images | {"/top": manifest(*images)}
    assert "10 more problems" in scan()
    assert len(site.asked) == 1 + requests


KEYS = [
    "type",
    "@type",
    "id",
    "@id",
    "items",
    "sequences",
    "canvases",
    "images",
    "resource",
    "body",
    "service",
    "label",
    "first",
    "source",
]
WORDS = ["Manifest", "Collection", "Image", "Choice", "ImageService3", "/a", "http://[", "\0\ud800", 1, None]
SHAPES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@given(SHAPES)
def test_a_malformed_document_is_refused_or_gives_text_that_can_be_stored(shape):
    image = {"type": "Image", "id": shape, "service": shape}
    for document in (shape, collection(shape), manifest(shape), manifest_2(image, label=shape)):
        with suppress(FetchFailed):
            found = read_document(json.dumps(document).encode(), "https://example.org/")
            texts = [*found.links, *(image.identity + image.title for image in found.images)]
            assert b"\0" not in "".join(texts).encode()


@pytest.mark.parametrize(
    "mistake",
    [{"URL": "example.org"}, {"HOSTS": ["https://example.org"]}, {"HOSTS": "a"}, {"TIMEOUT_SECONDS": 0}],
)
def test_checks_name_each_mistake(settings, mistake):
    settings.PROVENANCE = {"IIIF": {"a": {"URL": "https://example.org/top", "PATH": "/copies"} | mistake}}
    assert [message.id for message in check_settings()] == ["provenance.E011"]
