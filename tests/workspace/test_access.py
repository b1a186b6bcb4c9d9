"""Tries every URL of the workspace and the REST API, so a new one is covered as soon as it is routed."""

from dataclasses import dataclass
from datetime import date

import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile

from provenance_plugin import api
from provenance_plugin.models import Case, Correction, Disposal, Flag, FlagEvent, Report
from provenance_plugin.permissions import CORRECT, DECIDE
from provenance_plugin.rest.urls import urlpatterns
from provenance_plugin.services.cases import lifecycle, review
from provenance_plugin.services.cases.visibility import visible_flags
from provenance_plugin.services.exports import FORMATS
from provenance_plugin.services.visibility import AssetVisibility
from provenance_plugin.web.workspace.routes import SECTIONS
from tests.gallery.models import Photo
from tests.pictures import lineage, opened, saved

from .urls import ASSETS, named, pages_showing, revision

EVERY_RIGHT = ("view_lineage", "correct_lineage", "decide_flags")
NAMING_AN_ASSET = ("compare", "new", "protect", "retry", "review", "decide")


@dataclass
class Attempt:
    method: str
    url: str
    permission: str | None
    about_one: bool  # it names one object, and not a list

    def by(self, client, subjects):
        data = {
            "asset": subjects["asset"].pk
            if "/api/" in self.url
            else named(subjects["asset"], subjects["other"]),
            "flag": revision(subjects["flag"]),
            "action": "infringing",
            "outcome": "infringing",
            "revision": subjects["flag"].revision,
            "kind": "original",
            "reason": "Why not.",
        }
        if "/retire/" in self.url:
            data |= {"assets": subjects["asset"].pk, "outcome": "retire"}
        if self.method == "post":
            field = "files" if "/delivery/" in self.url else "picture"
            return client.post(self.url, data | {field: SimpleUploadedFile("a.jpg", lineage()["mirror.jpg"])})
        return getattr(client, self.method)(
            self.url, query_params={"asset": data["asset"]} if self.about_one else {}
        )


def attempts(subjects):
    for section, routes in SECTIONS.items():
        for route in routes:
            subject = subjects[
                {"frozen": "report", "works": "work"}.get(route.pattern.split("/")[0], section)
            ]
            url = f"/admin/provenance_plugin/{section}/{route.pattern.replace('<int:key>', str(subject.pk))}"
            about_one = "<" in route.pattern or route.name in NAMING_AN_ASSET
            for method in {*route.methods} - {"HEAD"}:
                yield Attempt(method.lower(), url, route.permission, about_one)
    sections = {
        "assets": "asset",
        "families": "family",
        "corrections": "correction",
        "cases": "case",
        "flags": "flag",
    }
    for pattern in urlpatterns:
        route, view = str(pattern.pattern), pattern.callback
        subject = subjects[sections.get(route.split("/")[0], "asset")]
        for method in view.actions.keys() - {"head"}:
            permission = view.cls.to_read if method == "get" else view.cls.to_write
            about_one = "<" in route or (
                method == "post" and not route.endswith(("search/", "twins/", "undo/", "delivery/", "csv/"))
            )
            yield Attempt(method, f"/api/{route.replace('<int:pk>', str(subject.pk))}", permission, about_one)


@pytest.fixture
def subjects(photos, assets, drain, admin_user):
    """One of everything, each of which involves crop.jpg."""
    case = api.protect(photos["crop.jpg"].image)
    api.protect(photos["master.jpg"].image)
    found = Case(kind=Case.Kind.FOUND, found_where="A poster", found_on=date(2020, 1, 1))
    lifecycle.open_with_exhibit(
        found, "poster.jpg", saved(opened(lineage()["small.webp"]).reduce(2)), by=admin_user
    )
    decision = api.decide(
        "parent", photos["master.jpg"].image, photos["crop.jpg"].image, reason="crop.jpg says so"
    )
    drain()
    shown = visible_flags(list(Flag.objects.all()), AssetVisibility(None))
    review.decide(
        list(shown.values()),
        dict(Flag.objects.values_list("pk", "revision")),
        Flag.Outcome.LICENSED,
        AssetVisibility(None),
        admin_user,
        "",
    )
    flag = case.flags.get(asset=assets["mirror.jpg"])
    return {
        "asset": assets["crop.jpg"],
        "other": assets["mirror.jpg"],
        "collection": assets["crop.jpg"],
        "family": assets["crop.jpg"].content.family,
        "correction": decision,
        "case": case,
        "work": case.works.get(),
        "flag": flag,
        "report": flag.reports.get(),
    }


def state():
    return [
        list(model.objects.order_by("pk").values())
        for model in (Case, Flag, FlagEvent, Report, Correction, Disposal)
    ]


def test_a_visitor_gets_nothing(subjects, client):
    before = state()
    for attempt in attempts(subjects):
        response = attempt.by(client, subjects)
        assert response.status_code == 403 if "/api/" in attempt.url else "/login/" in response.url
    assert state() == before


def test_staff_without_our_rights_get_nothing(subjects, client, sign_in):
    sign_in("view_photo")
    assert {attempt.by(client, subjects).status_code for attempt in attempts(subjects)} == {403}
    assert "master.jpg" not in client.get(pages_showing(subjects["asset"])[-1]).text


@pytest.mark.parametrize(("withheld", "permission"), [("correct_lineage", CORRECT), ("decide_flags", DECIDE)])
def test_correcting_and_deciding_are_separate_rights(subjects, client, sign_in, withheld, permission):
    sign_in("view_photo", *({*EVERY_RIGHT} - {withheld}))
    needing_it = [attempt for attempt in attempts(subjects) if attempt.permission == permission]
    assert len(needing_it) > 4
    assert {attempt.by(client, subjects).status_code for attempt in needing_it} == {403}


def test_a_viewer_can_change_nothing_and_sees_no_exhibit(subjects, running_worker, client, sign_in):
    sign_in("view_photo", "view_lineage")
    before = state()
    for attempt in attempts(subjects):
        assert b"poster" not in attempt.by(client, subjects).getvalue()
    assert state() == before


@pytest.mark.parametrize("rule", ["embargoed", "restricted"])
def test_a_hidden_relative_gives_away_no_name_picture_or_hash(
    subjects, running_worker, client, sign_in, rule
):
    Photo.objects.filter(title="crop.jpg").update(**{rule: True})
    sign_in("view_photo", *EVERY_RIGHT)
    assert "not available to you" in client.get(pages_showing(subjects["other"])[0]).text
    hidden = subjects["asset"]
    secrets = ["crop.jpg", hidden.content.digest, hidden.object_id, f"{ASSETS}{hidden.pk}/"]
    through_it = Flag.objects.get(work__name="master.jpg", asset=subjects["other"])
    others = subjects | {
        "asset": subjects["other"],
        "other": through_it.work,
        "flag": through_it,
        "report": through_it.reports.get(),
        "case": through_it.case,
        "work": through_it.case.works.get(),
    }

    for attempt in attempts(subjects):
        if attempt.about_one and "famil" not in attempt.url:
            assert attempt.by(client, subjects).status_code == 404, attempt
    for attempt in sorted(attempts(others), key=lambda attempt: attempt.method != "get"):
        page = attempt.by(client, others).getvalue().decode("latin-1")
        assert not any(secret in page for secret in secrets), attempt
    for url in (f"{ASSETS}export/", f"{pages_showing(hidden)[2]}export/"):
        for name in FORMATS:
            page = client.get(url, {"format": name}).getvalue().decode()
            assert "mirror.jpg" in page
            assert not any(secret in page for secret in secrets)


def test_someone_with_every_right_can_open_every_page(subjects, client, sign_in):
    sign_in("view_photo", *EVERY_RIGHT)
    pages = [
        attempt
        for attempt in attempts(subjects)
        if attempt.method == "get" and not attempt.url.endswith(("/exhibit/", "/next/"))
    ]
    assert {attempt.url: attempt.by(client, subjects).status_code for attempt in pages} == {
        attempt.url: 200 for attempt in pages
    }


def test_our_rights_show_nothing_that_the_host_withholds(subjects, running_worker, client, sign_in):
    sign_in(*EVERY_RIGHT)
    for attempt in attempts(subjects):
        page = attempt.by(client, subjects).getvalue().decode("latin-1")
        assert not any(name in page for name in lineage()), attempt


def test_a_file_under_a_hidden_original_is_not_presented_as_it(assets, client, sign_in):
    Photo.objects.filter(title="master.jpg").update(embargoed=True)
    sign_in("view_photo", "view_lineage")
    for url in pages_showing(assets["crop.jpg"]):
        assert "Earliest version held" not in client.get(url).text


def test_migrate_makes_a_group_for_each_job_and_leaves_later_edits_alone(run):
    run("migrate")
    team = Group.objects.get(name="Provenance copyright team")
    assert {permission.codename for permission in team.permissions.all()} == {"view_lineage", "decide_flags"}
    team.permissions.clear()
    run("migrate")
    assert (Group.objects.count(), team.permissions.count()) == (3, 0)
