"""Protection belongs to the work: it outlives rows, is shared by twins, and loses nobody's words."""

from datetime import date, timedelta

import pytest
from django.db import connection
from django.test import Client

from provenance_plugin import api
from provenance_plugin.models import Asset, Case, Content, Flag, Report
from provenance_plugin.services.cases import flags, licences
from tests.gallery.models import Photo
from tests.pictures import lineage

from .reviewing import flag_on, reduced, replace, review, standing_flags, with_comment
from .urls import CASES, FLAGS, named

MASTER = lineage()["master.jpg"]


@pytest.fixture
def pair(upload, drain):
    """A protected master, and a flagged crop of it."""
    master, crop = (upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg"))
    api.protect(master.image, rights_holder="The archive", licence_note="No reuse.")
    drain()
    return master, crop


def test_protection_outlives_every_row_until_the_case_is_closed(pair, upload, drain, admin_client):
    twin = upload("twin.jpg", MASTER)
    drain()
    review(admin_client, "licensed", flag_on("crop.jpg"))
    pair[0].delete()
    drain()
    assert standing_flags() == {"twin.jpg": "identical", "crop.jpg": "derivative"}
    assert flag_on("crop.jpg").outcome == "licensed"

    twin.delete()
    pair[1].delete()
    drain()
    upload("small.webp", lineage()["small.webp"])
    recredited = upload("recredited.jpg", with_comment(MASTER, "By someone else"))
    drain()
    assert standing_flags() == {"small.webp": "derivative", "recredited.jpg": "identical"}
    recredited.delete()
    page = admin_client.get(f"{FLAGS}{flag_on('small.webp').pk}/")
    assert admin_client.get(page.context["first_image"])["Content-Type"] == "image/jpeg"
    review(admin_client, "infringing", flag_on("small.webp"))
    assert "master.jpg (deleted)" in admin_client.get(f"{FLAGS}frozen/{Report.objects.last().pk}/").text

    admin_client.post(f"{CASES}{Case.objects.get().pk}/", {"action": "close"})
    drain()
    assert (standing_flags(), Content.objects.count()) == ({}, 1)


def test_a_check_knows_a_protected_work_that_has_no_file_left(pair, drain, request, tmp_path):
    Photo.objects.all().delete()
    drain()
    request.getfixturevalue("running_worker")
    (copy := tmp_path / "copy.jpg").write_bytes(reduced("master.jpg"))
    with copy.open("rb") as file:
        check = api.check(file, timeout=120)
    assert (check.is_protected, check.hits) == (True, [])


def test_metadata_edits_leave_the_decision_and_the_case_as_they_are(pair, drain, admin_client):
    review(admin_client, "infringing", flag_on("crop.jpg"))
    for photo in pair:
        replace(photo, f"new-{photo.title}", with_comment(lineage()[photo.title], "A credit"))
        drain()
    flag = Flag.objects.get()
    assert (flag.outcome, flag.withdrawn_at, flag.events.count()) == ("infringing", None, 1)
    assert (flag.case.works.count(), Content.objects.count()) == (1, 2)
    assert admin_client.get(f"{FLAGS}{flag.pk}/report/").status_code == 200


def test_a_replaced_work_stays_protected_until_someone_stops_that(pair, drain, admin_client):
    review(admin_client, "infringing", flag_on("crop.jpg"))
    replace(pair[0], "cat.jpg", lineage()["cat.jpg"])
    drain()
    assert (standing_flags(), flag_on("crop.jpg").outcome) == ({"crop.jpg": "derivative"}, "infringing")
    report = admin_client.get(f"{FLAGS}{flag_on('crop.jpg').pk}/report/").text
    assert "its former picture" in report
    assert "cat.jpg" not in report

    former, new = Case.objects.get().works.all()
    for work in (former, new):
        admin_client.post(f"{CASES}works/{work.pk}/drop/")
    drain()
    assert (standing_flags(), list(Case.objects.get().works.all())) == ({}, [new])


def test_protecting_again_and_saving_together_lose_nobodys_words(pair, admin_client, sign_in):
    case = Case.objects.get()
    url = f"{CASES}{case.pk}/"
    again = {"asset": named(case.subject), "rights_holder": "A stranger", "licensee": "A paper"}
    assert "already had a case" in admin_client.post(f"{CASES}protect/", again, follow=True).text
    api.protect(pair[0].image)
    seen = {"rights_holder": "The archive", "licence_note": "No reuse.", "licensee": "A paper"}
    assert Case.objects.values(*seen).get() == seen

    sign_in("view_photo", "view_lineage", "decide_flags", client=(second := Client()))
    seen |= {"action": "save", "version": admin_client.get(url).context["version"]}
    admin_client.post(url, seen | {"rights_holder": "The estate"})
    second.post(url, seen | {"licence_note": "Print only."})
    conflict = second.post(url, seen | {"rights_holder": "The heirs"})
    assert Case.objects.values_list("rights_holder", "licence_note").get() == ("The estate", "Print only.")
    assert "admin changed this to “The estate”" in conflict.text
    assert [conflict.context["form"][name].value() for name in ("rights_holder", "licence_note")] == [
        "The heirs",
        "Print only.",
    ]
    history = admin_client.get(url).text
    assert "“A stranger” was given, and not applied" in history
    assert "Rights holder: “The estate”, was “The archive”" in history


@pytest.mark.parametrize("analysed_first", [True, False])
def test_twins_share_one_case_whose_flags_are_written_in_steps(upload, drain, monkeypatch, analysed_first):
    monkeypatch.setattr(flags, "FLAGS_AT_ONCE", 4)
    monkeypatch.setattr(flags, "_FLAGS_IN_A_REQUEST", 4)
    twins = [upload(f"{n}.jpg", with_comment(MASTER, "Odd") if n % 2 else MASTER) for n in range(14)]
    if analysed_first:
        drain()
    written = []

    def count_flags(execute, sql, params, many, context):
        if sql.startswith('INSERT INTO "provenance_plugin_flag" '):
            written.append(sql.count("(%s"))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(count_flags):
        for twin in twins[:3]:
            api.protect(twin.image, rights_holder="The archive")
        drain()
    assert sorted(Flag.objects.filter(withdrawn_at=None).values_list("asset__name", flat=True)) == sorted(
        twin.title for twin in twins[3:]
    )
    assert Case.objects.get(closed_at=None).works.count() == 3
    assert max(written) <= 4


def test_a_hidden_case_is_not_joined_by_someone_who_protects_a_twin(pair, upload, drain, client, sign_in):
    Photo.objects.filter(title="master.jpg").update(embargoed=True)
    upload("twin.jpg", MASTER)
    drain()
    sign_in("view_photo", "view_lineage", "decide_flags")
    page = client.post(f"{CASES}protect/", {"asset": named(Asset.objects.get(name="twin.jpg"))}, follow=True)
    assert [row.title for row in page.context["page"].rows] == ["crop.jpg"]
    assert "The archive" not in page.text
    assert [count for _, count in client.get(CASES).context["page"].rows] == [(1, False)]


@pytest.mark.parametrize("how", ["each", "queryset", "raw"])
def test_deleting_shows_a_case_to_nobody_new(pair, drain, admin_client, client, sign_in, how):
    sign_in("view_photo", "view_lineage", "decide_flags")
    review(client, "infringing", flag := flag_on("crop.jpg"))
    frozen = f"{FLAGS}frozen/{Report.objects.get().pk}/"
    urls = [frozen, f"{frozen}flagged.jpg", f"{FLAGS}{flag.pk}/", f"{CASES}{flag.case_id}/"]
    urls.append(f"{CASES}works/{flag.case.works.get().pk}.jpg")
    Photo.objects.update(embargoed=True)
    if how == "each":
        for photo in pair:
            photo.delete()
    elif how == "queryset":
        Photo.objects.all().delete()
    else:
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM gallery_photo")
        Asset.objects.read_again(urgent=True)
    drain()
    assert not Asset.objects.exists()
    assert [client.get(url).status_code for url in urls] == [404] * 5
    assert [admin_client.get(url).status_code for url in urls] == [200] * 5


def test_those_who_could_see_deleted_files_keep_their_report(pair, drain, client, sign_in):
    sign_in("view_photo", "view_lineage", "decide_flags")
    sign_in("view_lineage", "decide_flags", name="outsider", client=(outsider := Client()))
    review(client, "infringing", flag_on("crop.jpg"))
    frozen = f"{FLAGS}frozen/{Report.objects.get().pk}/"
    Photo.objects.all().delete()
    for _ in ("before a worker has come by", "and after"):
        assert [one.get(frozen).status_code for one in (client, outsider)] == [200, 404]
        drain()


def test_flags_reopen_when_their_licence_ends(pair, upload, drain, admin_client, monkeypatch):
    def on(day):
        monkeypatch.setattr(licences, "date", type("Clock", (), {"today": lambda: day}))
        drain()
        return {flag.asset.name for flag in Flag.objects.filter(outcome="open")}

    upload("twin.jpg", MASTER)
    drain()
    first, second, day = date.today() + timedelta(10), date.today() + timedelta(20), timedelta(1)
    api.protect(pair[0].image, licensee="A paper", licence_ends=first)
    review(admin_client, "licensed", flag_on("crop.jpg"))
    assert (
        "already ended"
        in review(admin_client, "licensed", flag_on("twin.jpg"), licence_ends="2020-01-01").text
    )
    review(admin_client, "licensed", flag_on("twin.jpg"), licensee="A shop", licence_ends=second)
    reports = [admin_client.get(f"{FLAGS}frozen/{report.pk}/").text for report in Report.objects.all()]
    assert f"To A paper, until {first}" in reports[0]
    assert f"To A shop, until {second}" in reports[1]

    assert [on(first), on(first + day), on(second + day)] == [set(), {"crop.jpg"}, {"crop.jpg", "twin.jpg"}]
    assert "the licence has ended" in admin_client.get(f"{FLAGS}{flag_on('crop.jpg').pk}/").text
    review(admin_client, "licensed", flag_on("crop.jpg"))
    assert on(second + day) == {"twin.jpg"}
