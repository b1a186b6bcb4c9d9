"""Every page, in a pseudo-locale. The test's own titles and notes hold no Latin letters."""

import re
import socket
from collections import defaultdict

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve

from provenance_plugin import api
from provenance_plugin.engine.core.reasons import Reason, in_words
from provenance_plugin.engine.core.worklists import Worklist
from provenance_plugin.models import Asset, Case, Correction, Flag, Work
from provenance_plugin.web.workspace.routes import SECTIONS
from tests.pictures import lineage
from tests.pseudo_locale import LANGUAGE, in_greek, unmarked, write_catalogue

from .urls import ASSETS, CASES, COLLECTION, CORRECTIONS, FAMILIES, FLAGS, named, revision

LIBRARY = "/admin/library/picture/"
NAMES = "|".join(
    [
        r"\(JPEG, PNG.*\)|JPEG|WebP|WEBP|JSON|CSV|GraphML|PREMIS|PROV(-[A-Z]+)?|SHA-256",  # formats
        r"Provenance|UTC|cpu|default$|\.dev\d",  # the product, a time zone, a device, a method and a version
        rf"admin|{re.escape(socket.gethostname())}|pictures/\S+|\b[0-9a-f]{{12,}}\b",  # this test's data
        "Gallery|Photos?",  # the other test host, in the admin's menu
        r"KB|\d\sbytes|^Search$|- Select an option -",  # which Django itself leaves in English
    ]
)
# These answer with a picture, a download or data for a script.
NOT_PAGES = {"preview", "export", "standings", "exhibit", "frozen_work", "frozen_flagged", "work_preview"}


@pytest.fixture
def pseudo_locale(settings, tmp_path):
    write_catalogue(tmp_path / "locale")
    settings.LOCALE_PATHS, settings.LANGUAGE_CODE = [tmp_path / "locale"], LANGUAGE


def file(name, number):
    return SimpleUploadedFile(str(number), lineage().get(name, name.encode()))


def test_the_reader_finds_an_unmarked_string():
    page = f'<p>{in_greek("Marked")} JPEG</p><input placeholder="Left out"><code>command</code>'
    assert unmarked(page, NAMES) == {"Left out"}


@pytest.mark.parametrize("reason", Reason)
def test_a_stored_reason_is_translated_with_its_details(reason):
    details = defaultdict(lambda: "1,5: {x}")
    assert in_words(reason.format_map(details), in_greek) == in_greek(reason).format_map(details)


def test_every_page_is_translated(pseudo_locale, transactional_db, admin_client, drain, request):
    found, visited = {}, set()

    def visit(url, form=None, client=admin_client):
        response = client.get(url, follow=True) if form is None else client.post(url, form, follow=True)
        assert response.status_code == 200, url
        visited.add(resolve(url.partition("?")[0]).url_name)
        for text in unmarked(response.text, NAMES):
            found.setdefault(text, url)

    lists = [ASSETS, FAMILIES, CORRECTIONS, FLAGS, CASES, LIBRARY, f"{ASSETS}status/", "/admin/"]
    lists += [f"{COLLECTION}{page}" for page in ("", "retire/hand-over/", *(f"{name}/" for name in Worklist))]
    for url in (*lists, f"{LIBRARY}upload/", f"{ASSETS}search/", f"{CASES}reference/", f"{CASES}found/"):
        visit(url)
    names = [*lineage(), "master.jpg", "", "no picture"]
    visit(f"{LIBRARY}upload/", {"uploads": [file(name, number) for number, name in enumerate(names)]})
    visit(f"{ASSETS}{Asset.objects.first().pk}/")
    drain()
    master, crop, mirror, small, cat, *_ = assets = list(Asset.objects.order_by("pk"))

    visit(f"{COLLECTION}retire/twins/", {})
    for outcome in ("retire", "retire", ""):
        visit(f"{COLLECTION}retire/decide/", {"asset": crop.pk, "outcome": outcome})
    for page in ("retire/", "retire/?outcome=retire", "retire/hand-over/", "best/"):
        visit(f"{COLLECTION}{page}")
    visit(f"{COLLECTION}retire/undo/", {})
    visit(f"{CASES}protect/?asset={master.pk}")
    visit(f"{CASES}protect/", {"asset": master.pk, "rights_holder": "1"})
    visit(f"{CASES}found/", {"picture": file("crop.jpg", 9), "found_where": "2", "found_on": "2020-01-01"})
    visit(f"{CASES}reference/", {"picture": file("cat.jpg", 10)})
    visit(f"{CASES}reference/", {"picture": file("no picture", 11)})
    visit(f"{CORRECTIONS}new/?asset={named(small, cat)}")
    visit(
        f"{CORRECTIONS}new/", {"asset": named(small, cat), "anchor": cat.pk, "kind": "parent", "reason": "3"}
    )
    api.decide("original", master.instance().file, reason="4")
    drain()
    flag = Flag.objects.filter(asset=mirror).earliest("pk")
    for action in ("note", "assign", "infringing"):
        flag.refresh_from_db()
        visit(f"{FLAGS}review/", {"flag": revision(flag), "action": action, "assignee": "admin", "note": "5"})
    visit(f"{FLAGS}review/", {"flag": f"{flag.pk}:1", "action": "licensed"})
    report = flag.reports.get()

    for url in (
        *lists,
        *(f"{ASSETS}{asset.pk}/" for asset in assets),
        *(f"{ASSETS}status/?show={name}" for name in ("pending", "skipped", "passed_over")),
        *(f"{ASSETS}compare/?asset={named(*some)}" for some in ([crop], [master, mirror], [mirror, small])),
        *(
            f"{ASSETS}compare/?asset={named(*some)}"
            for some in ([cat, crop], [master, assets[5]], assets[:3])
        ),
        *(f"{CASES}{case.pk}/" for case in Case.objects.all()),
        *(f"{FLAGS}{other.pk}/" for other in Flag.objects.all()),
        *(f"{FLAGS}{flag.pk}/report/", f"{FLAGS}frozen/{report.pk}/", f"{FLAGS}?state=all"),
        *(f"{ASSETS}{crop.pk}/panel/", f"{LIBRARY}{crop.object_id}/change/", f"{ASSETS}?q=0.0"),
        f"{FAMILIES}{Asset.objects.get(pk=crop.pk).content.family_id}/",
    ):
        visit(url)
    visit(f"{CORRECTIONS}{Correction.objects.last().pk}/undo/", {})
    visit(f"{FLAGS}frozen/{report.pk}/purge/", {})
    visit(f"{FLAGS}{flag.pk}/next/")
    visit(f"{CASES}found/batch/")
    visit(f"{CASES}found/batch/", {})
    visit(f"{CASES}works/{Work.objects.earliest('pk').pk}/drop/", {})
    visit(f"{ASSETS}retry/", {"asset": cat.pk})

    expired = Client()
    sign_in_page = expired.post(f"{FLAGS}review/", {"action": "licensed", "note": "6"}).url
    visit(sign_in_page, {"username": "admin", "password": "password"}, expired)
    request.getfixturevalue("running_worker")
    for name in ("crop.jpg", "no picture"):
        visit(f"{ASSETS}search/", {"picture": file(name, 12)})
    delivered = [file(name, 13) for name in ("crop.jpg", "no picture")]
    visit(f"{COLLECTION}delivery/", {"files": delivered, "skip": "14"})

    assert not found, "\n".join(f"{url}: {text}" for text, url in found.items())
    pages = {
        f"provenance_plugin_{section}_{route.name}"
        for section, routes in SECTIONS.items()
        for route in routes
        if route.name not in NOT_PAGES
    }
    assert pages - visited == set()
