import hashlib

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image

from provenance_plugin import api, signals
from provenance_plugin.models import Asset, Case, Content, Exhibit, Flag, Preview, Report
from tests.gallery.models import Photo
from tests.pictures import TRUE_PARENTS, lineage, opened, parents, photo, saved

from .reviewing import flag_on, review, standing_flags
from .urls import CASES, FLAGS


def test_each_other_file_in_the_tree_gets_one_flag_that_names_its_relation(photos, upload, drain, run):
    heard = []

    def listen(flag, **kwargs):
        heard.append(flag.pk)

    signals.derivative_flagged.connect(listen)
    api.protect(photos["crop.jpg"].image)
    upload("twin.jpg", lineage()["crop.jpg"])
    drain()
    api.protect(photos["crop.jpg"].image)
    run("provenance_check")
    drain()
    assert standing_flags() == {
        "master.jpg": "ancestor",
        "mirror.jpg": "derivative",
        "small.webp": "sibling",
        "twin.jpg": "identical",
    }
    assert sorted(heard) == sorted(Case.objects.get().flags.values_list("pk", flat=True))


def test_a_composite_is_flagged_and_its_other_donor_is_not(photos, upload, drain):
    api.protect(photos["cat.jpg"].image)
    collage = Image.new("RGB", (901, 300))
    collage.paste(opened(lineage()["cat.jpg"]))
    collage.paste(opened(lineage()["master.jpg"]).resize((450, 300)), (451, 0))
    upload("collage.jpg", saved(collage, quality=90))
    drain()
    assert standing_flags() == {"collage.jpg": "composite"}


def test_a_separate_shot_is_listed_and_not_flagged(photos, drain, admin_client):
    api.decide("separate-shots", photos["master.jpg"].image, photos["cat.jpg"].image)
    drain()
    case = api.protect(photos["master.jpg"].image)
    assert "cat.jpg" not in standing_flags()
    assert [shot.title for shot in admin_client.get(f"{CASES}{case.pk}/").context["other_shots"]] == [
        "cat.jpg"
    ]


def test_a_flag_is_withdrawn_and_comes_back_with_its_decision(photos, drain, admin_client):
    api.protect(photos["master.jpg"].image)
    review(admin_client, "not-a-copy", flag_on("small.webp"))
    decision = api.decide("unrelated", photos["master.jpg"].image, photos["small.webp"].image)
    drain()
    assert "small.webp" not in standing_flags()
    api.undo(decision)
    drain()
    assert (len(standing_flags()), Flag.objects.count(), flag_on("small.webp").outcome) == (
        3,
        3,
        "not-a-copy",
    )


def test_protection_outlasts_an_empty_field_and_takes_in_its_next_file(photos, drain, run):
    protected = photos["small.webp"]
    api.protect(protected.image)
    protected.image = ""
    protected.save()
    drain()
    before = standing_flags()
    assert len(before) == 3
    assert "agree" in run("provenance_check")
    protected.image.save("paw.jpg", ContentFile(saved(opened(lineage()["cat.jpg"]).crop((33, 20, 400, 280)))))
    drain()
    assert standing_flags() == before | {"cat.jpg": "ancestor"}


def test_a_decided_flag_reopens_when_its_file_becomes_another_copy(photos, drain, admin_client):
    api.protect(photos["master.jpg"].image)
    review(admin_client, "licensed", flag := flag_on("small.webp"))
    photos["small.webp"].image.save("new.jpg", ContentFile(saved(opened(lineage()["master.jpg"]).reduce(2))))
    drain()
    flag.refresh_from_db()
    assert (flag.outcome, flag.withdrawn_at, flag.reports.count()) == ("open", None, 1)


def test_a_reference_picture_protects_without_joining_the_library(upload, drain, admin_client, export, media):
    picture = SimpleUploadedFile("theirs.jpg", lineage()["master.jpg"])
    admin_client.post(f"{CASES}reference/", {"picture": picture, "rights_holder": "An agency"})
    upload("crop.jpg", lineage()["crop.jpg"])
    drain()
    assert standing_flags() == {"crop.jpg": "derivative"}
    assert parents(export()) == {"crop.jpg": None}
    assert [path.name for path in media.iterdir()] == ["crop.jpg"]

    page = f"{CASES}{Case.objects.get().pk}/"
    admin_client.post(page, {"action": "close"})
    assert standing_flags() == {}
    admin_client.post(page, {"action": "reopen"})
    assert len(standing_flags()) == 1
    admin_client.post(page, {"action": "close"})
    admin_client.post(page, {"action": "delete"})
    drain()
    assert [model.objects.count() for model in (Case, Exhibit, Asset, Preview)] == [0, 0, 1, 1]


def test_a_picture_found_elsewhere_is_kept_and_traced_to_the_original(photos, drain, admin_client, export):
    data = saved(opened(lineage()["crop.jpg"]).reduce(2), quality=70)
    form = {"found_where": "https://example.org/poster", "found_on": "2021-03-04"}
    refused = admin_client.post(f"{CASES}found/", form | {"picture": SimpleUploadedFile("a.jpg", b"words")})
    assert "not an image" in refused.text
    admin_client.post(f"{CASES}found/", form | {"picture": SimpleUploadedFile("poster.jpg", data)})
    drain()
    flag = Flag.objects.get()
    assert (flag.asset.name, flag.work.name, flag.relation) == ("poster.jpg", "master.jpg", "derivative")
    assert "https://example.org/poster, on 2021-03-04" in admin_client.get(f"{FLAGS}{flag.pk}/report/").text
    assert admin_client.get(f"{CASES}{flag.case_id}/exhibit/").getvalue() == data
    assert parents(export()) == TRUE_PARENTS


def test_two_reviewers_cannot_overwrite_each_other(photos, admin_client, sign_in):
    api.protect(photos["master.jpg"].image)
    seen = [flag_on("crop.jpg"), flag_on("small.webp")]
    sign_in("view_photo", "view_lineage", "decide_flags", client=(second := Client()))
    review(admin_client, "licensed", seen[1])
    review(admin_client, "assign", flag_on("small.webp"), assignee="admin")
    page = review(second, "infringing", *seen, note="My long argument").text
    assert "Decided: licensed, by admin" in page
    assert "My long argument" in page
    assert sorted(Flag.objects.values_list("outcome", flat=True)) == ["licensed", "open", "open"]
    assert Report.objects.count() == 1


def test_the_queue_filters_by_state_relation_and_reviewer(photos, admin_client, sign_in):
    def listed(**query):
        return {row.title for row in admin_client.get(FLAGS, query).context["page"].rows}

    api.protect(photos["crop.jpg"].image)
    sign_in("decide_flags", name="rights")
    review(admin_client, "assign", flag_on("mirror.jpg"), assignee="rights")
    review(admin_client, "our-own", flag_on("master.jpg"))
    assert listed() == {"mirror.jpg", "small.webp"}
    assert listed(assignee="rights") == {"mirror.jpg"}
    assert listed(assignee="nobody") == listed(relation="sibling") == {"small.webp"}
    assert listed(state="our-own") == {"master.jpg"}


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_frozen_report_outlives_both_files_until_it_is_purged(photos, drain, admin_client, fate):
    api.protect(photos["master.jpg"].image, rights_holder="The archive")
    review(admin_client, "infringing", flag_on("mirror.jpg"), note="Seen on a menu.")
    url = f"{FLAGS}frozen/{Report.objects.get().pk}/"

    def contents():
        page = admin_client.get(url).text
        return page, admin_client.get(f"{url}work.jpg").content, admin_client.get(f"{url}flagged.jpg").content

    before = contents()
    hashes = [
        hashlib.sha256(lineage()[name]).hexdigest() for name in ("master.jpg", "crop.jpg", "mirror.jpg")
    ]
    facts = [
        *hashes,
        "The archive",
        "Seen on a menu.",
        "Mirrored",
        Content.objects.first().version,
        "Infringing",
    ]
    assert [fact for fact in facts if fact not in before[0]] == []
    assert opened(before[1]).size == (512, 341)

    for row in Photo.objects.all():
        row.delete() if fate == "deleted" else row.image.save(
            "other.jpg", ContentFile(saved(photo("rocket")))
        )
    drain()
    admin_client.post(f"{CASES}{Case.objects.get().pk}/", {"action": "close"})
    drain()
    assert not Content.objects.filter(digest__in=hashes).exists()
    assert contents() == before
    assert admin_client.post(f"{url}purge/", follow=True).status_code == 200
    assert admin_client.get(f"{url}work.jpg").status_code == 404


def test_protection_outlasts_a_spell_in_which_its_source_is_not_tracked(photos, run, settings):
    api.protect(photos["master.jpg"].image)
    tracked, settings.PROVENANCE = settings.PROVENANCE, {"SOURCES": ["library.Picture.file"]}
    run("provenance_scan")
    settings.PROVENANCE = tracked
    run("provenance_scan")
    assert len(standing_flags()) == 3
