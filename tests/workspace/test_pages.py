import re

import pytest
from django.db import connection
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext
from PIL import ExifTags, Image

from provenance_plugin import api
from provenance_plugin.admin import filters
from provenance_plugin.models import Asset, Flag, Match
from provenance_plugin.web.workspace import panels
from tests.gallery.models import Photo
from tests.pictures import lineage, opened, parents, saved

from .urls import ASSETS, CASES, CORRECTIONS, FAMILIES, FLAGS, HOST, named, pages_showing


def titles(page):
    return re.findall(r'class="pv-title"[^>]*>([^<]+)', page)


def test_every_view_of_a_family_draws_its_forest(assets, admin_client):
    for url in pages_showing(assets["crop.jpg"]):
        page = admin_client.get(url).text
        assert titles(page) == ["master.jpg", "crop.jpg", "mirror.jpg", "small.webp"]
        assert page.count("Earliest version held") == 1
        assert "Cropped to 71%" in page
    assert opened(admin_client.get(f"{ASSETS}{assets['crop.jpg'].pk}/preview.jpg").content).size == (469, 361)


def test_a_large_familys_panel_keeps_to_the_files_own_line(assets, admin_client, monkeypatch):
    monkeypatch.setattr(panels, "_LARGEST_PANEL", 3)
    page = admin_client.get(pages_showing(assets["crop.jpg"])[0]).text
    assert titles(page) == ["master.jpg", "crop.jpg", "mirror.jpg"]
    assert "Explore the whole family" in page


def test_a_placeholder_stands_in_for_a_deleted_original(photos, assets, drain, admin_client):
    photos["master.jpg"].delete()
    drain()
    for url in pages_showing(assets["mirror.jpg"]):
        page = admin_client.get(url).text
        assert "no longer held" in page
        assert "Earliest version held" not in page
    assert admin_client.get(f"{ASSETS}{assets['master.jpg'].pk}/preview.jpg").status_code == 404


def test_the_hosts_list_has_a_column_and_a_filter(assets, admin_client, upload, drain):
    def cells(query=""):
        return sorted(
            re.findall(r'class="pv-cell".*?>(\w+)</span></span></a>', admin_client.get(HOST + query).text)
        )

    upload("empty.jpg", b"")
    drain()
    upload("new.jpg", b"bytes")
    everything = ["Alone", "Derivative", "Derivative", "Derivative", "Original", "Pending", "Skipped"]
    assert cells() == cells("?_facets=1") == everything
    for label in set(everything):
        assert cells(f"?lineage={label.lower()}") == [label] * everything.count(label)


def test_a_long_filtered_list_is_counted_from_our_index_unless_anything_else_narrows_it(
    photos, admin_client, monkeypatch
):
    def count(query):
        return admin_client.get(f"{HOST}?lineage=derivative{query}").context["cl"].result_count

    type(photos["crop.jpg"]).objects.filter(pk=photos["crop.jpg"].pk)._raw_delete("default")
    assert count("") == 2
    monkeypatch.setattr(filters, "_COUNTED_BY_JOIN", 0)
    assert count("") == 3
    assert count(f"&id__exact={photos['mirror.jpg'].pk}") == 1


def test_the_hosts_list_protects_in_bulk(photos, admin_client):
    chosen = [photos[name].pk for name in ("master.jpg", "cat.jpg")]
    form = admin_client.post(
        HOST, {"action": "provenance_case_protect", "_selected_action": chosen}, follow=True
    )
    admin_client.post(
        f"{CASES}protect/", {"asset": re.search(r'name="asset" value="([\d,]+)"', form.text)[1]}
    )
    assert (api.Case.objects.count(), Flag.objects.count()) == (2, 3)


def test_the_template_tag_draws_the_panel_for_those_who_may_see_it(photos, rf, admin_user, sign_in):
    def rendered(user):
        request = rf.get("/")
        request.user = user
        context = Context({"request": request, "photo": photos["crop.jpg"]})
        return Template("{% load provenance %}{% lineage_panel photo.image %}").render(context)

    assert len(titles(rendered(admin_user))) == 4
    assert rendered(sign_in("view_lineage")) == ""


def test_a_skipped_file_shows_its_reason_and_can_be_retried(upload, drain, admin_client, media):
    upload("empty.jpg", b"")
    drain()
    asset = Asset.objects.get()
    for url in (f"{ASSETS}?standing=skipped", f"{ASSETS}{asset.pk}/", f"{ASSETS}status/"):
        assert "the file is empty" in admin_client.get(url).text
    (media / "empty.jpg").write_bytes(lineage()["cat.jpg"])
    admin_client.post(f"{ASSETS}retry/", {"asset": asset.pk})
    drain()
    assert Asset.objects.get().standing == "alone"


def test_the_status_page_says_whether_a_worker_is_alive(admin_client, worker):
    assert "No worker has reported" in admin_client.get(f"{ASSETS}status/").text
    worker.step()
    assert "No worker has reported" not in admin_client.get(f"{ASSETS}status/").text


def test_a_comparison_outlines_the_crop_and_lists_the_chain(assets, admin_client):
    def compared(*names):
        return admin_client.get(f"{ASSETS}compare/?asset={named(*map(assets.get, names))}")

    def outlined():
        comparison = compared("master.jpg", "mirror.jpg").context["comparison"]
        xs, ys = zip(
            *(map(float, point.split(",")) for point in comparison.outline_on_first.split()), strict=True
        )
        return min(xs) * 600, min(ys) * 400, max(xs) * 600, max(ys) * 400

    assert outlined() == pytest.approx((61, 19, 530, 380), abs=2)
    ends = [assets[name].content_id for name in ("master.jpg", "mirror.jpg")]
    Match.objects.filter(
        a__in=ends, b__in=ends
    ).delete()  # as in a large family, where few pairs are measured
    assert outlined() == pytest.approx((61, 19, 530, 380), abs=2)

    siblings = compared("mirror.jpg", "small.webp")
    assert "neither was made from the other" in siblings.text
    assert [step.made_from for step in siblings.context["comparison"].chain] == [2, 3, None, 3]
    assert "different families" in compared("cat.jpg", "crop.jpg").text


def test_the_forest_shows_where_a_credit_was_removed(upload, drain, admin_client):
    exif = Image.Exif()
    exif[ExifTags.Base.Copyright] = "The archive"
    upload("master.jpg", master := saved(opened(lineage()["master.jpg"]), quality=95, exif=exif))
    upload("crop.jpg", saved(opened(master).crop((13, 9, 450, 350)), quality=80))
    drain()
    page = admin_client.get(pages_showing(Asset.objects.first())[0]).text
    assert re.findall(
        "master.jpg|crop.jpg|The archive|Copyright removed",
        page[page.index("pv-forest") : page.index("pv-links")],
    )[:2] == ["master.jpg", "The archive"]
    assert page.count("Copyright removed") == 1


def test_a_correction_is_recorded_refused_when_contradictory_and_undone(assets, admin_client, drain, export):
    def correct(kind, *names):
        chosen = [assets[name] for name in names]
        form = {"asset": named(*chosen), "anchor": chosen[0].pk, "kind": kind, "reason": "On the mount."}
        return admin_client.post(f"{CORRECTIONS}new/", form)

    before = export()["images"]
    correct("parent", "small.webp", "mirror.jpg", "cat.jpg")
    drain()
    assert [parents(export())[name] for name in ("mirror.jpg", "cat.jpg")] == ["small.webp"] * 2
    assert "would have two parents" in correct("parent", "master.jpg", "crop.jpg", "cat.jpg").text
    assert list(api.Decision.objects.values_list("by", "reason")) == [("admin", "On the mount.")] * 2
    for decision in api.Decision.objects.all():
        admin_client.post(f"{CORRECTIONS}{decision.pk}/undo/")
    drain()
    assert export()["images"] == before
    assert admin_client.get(CORRECTIONS).text.count("Undone by admin") == 1


def test_titles_and_notes_stay_text(photos, assets, admin_client):
    script = '<script>alert("x")</script>'
    Photo.objects.update(title=script)
    case = api.protect(photos["master.jpg"].image, rights_holder=script, licence_note=script)
    api.decide("original", photos["master.jpg"].image, reason=script)
    flag = Flag.objects.first()
    admin_client.post(f"{FLAGS}review/", {"flag": f"{flag.pk}:1", "action": "licensed", "note": script})
    pair = named(assets["master.jpg"], assets["mirror.jpg"])
    for url in (
        *(ASSETS, FAMILIES, FLAGS, CASES, CORRECTIONS, *pages_showing(assets["crop.jpg"])),
        *(f"{FLAGS}{flag.pk}/", f"{FLAGS}{flag.pk}/report/", f"{FLAGS}frozen/{flag.reports.get().pk}/"),
        *(f"{CASES}{case.pk}/", f"{ASSETS}compare/?asset={pair}", f"{CORRECTIONS}new/?asset={pair}"),
    ):
        page = admin_client.get(url).text
        assert "&lt;script&gt;" in page
        assert "<script>alert" not in page


def test_ids_get_no_thousands_separator(upload, drain, admin_client, settings):
    settings.USE_THOUSAND_SEPARATOR = True
    photo = upload("cat.jpg", lineage()["cat.jpg"])
    Asset.objects.update(id=12345)
    drain()
    for url in (ASSETS, f"{HOST}{photo.pk}/change/"):
        page = admin_client.get(url).text
        assert "12345" in page
        assert "12,345" not in page


def test_paging_passes_over_hidden_assets_and_repeats_none(upload, client, sign_in, monkeypatch):
    monkeypatch.setattr("provenance_plugin.web.pagination.PAGE_SIZE", 2)
    for number in range(14):
        upload("a.jpg", b"bytes", title=f"photo-{number}", embargoed=number % 3 > 0)
    sign_in("view_lineage", "view_photo")
    seen, queries = [], [""]
    while queries:
        page = client.get(ASSETS + queries[0]).text
        seen += re.findall(r">photo-(\d+)", page)
        queries = re.findall(r'href="(\?before=\d+)"', page)
    assert seen == ["12", "9", "6", "3", "0"]


def test_query_counts_do_not_grow_with_the_page_or_the_family(photos, assets, admin_client, upload, drain):
    case = api.protect(photos["master.jpg"].image)
    api.decide("original", photos["master.jpg"].image)
    drain()
    flag, crop = Flag.objects.get(asset=assets["crop.jpg"]), assets["crop.jpg"]
    urls = [
        *(ASSETS, FAMILIES, FLAGS, CASES, CORRECTIONS, HOST, f"{ASSETS}status/", *pages_showing(crop)),
        *(
            f"{CASES}{case.pk}/",
            f"{FLAGS}{flag.pk}/",
            f"{FLAGS}{flag.pk}/report/",
            f"{pages_showing(crop)[2]}export/",
        ),
        *(
            f"/api/{name}/"
            for name in ("assets", f"assets/{crop.pk}", "families", "flags", "cases", "corrections")
        ),
    ]

    def counts():
        for url in urls:
            assert admin_client.get(url).status_code == 200
            with CaptureQueriesContext(connection) as queries:
                admin_client.get(url)
            yield url, len(queries)

    before = dict(counts())
    for name, data in lineage().items():
        upload(name, data)
        upload(name, saved(opened(data).crop((7, 5, 330, 230)), quality=80))
    drain()
    api.protect(photos["cat.jpg"].image)
    api.decide("original", photos["cat.jpg"].image)
    drain()
    assert dict(counts()) == before
