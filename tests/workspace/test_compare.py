import json
from dataclasses import asdict

import pytest
from django.template.loader import render_to_string
from PIL import ExifTags, Image

from provenance_plugin import api
from provenance_plugin.models import Asset, Match
from tests.pictures import lineage, opened, photo, saved

from .urls import ASSETS, named


@pytest.fixture
def compared(admin_client):
    def get(*names, query=""):
        assets = [Asset.objects.get(name=name) for name in names]
        return admin_client.get(f"{ASSETS}compare/?asset={named(*assets)}{query}")

    return get


def test_the_same_bytes_are_told_from_the_same_pixels(upload, drain, compared):
    def credited(holder):
        exif = Image.Exif()
        exif[ExifTags.Base.Copyright] = holder
        return saved(photo("chelsea"), exif=exif)

    for name, holder in {
        "ours.jpg": "The archive",
        "again.jpg": "The archive",
        "theirs.jpg": "A shop",
    }.items():
        upload(name, credited(holder))
    drain()
    assert "the very same bytes" in compared("ours.jpg", "again.jpg").text
    page = compared("ours.jpg", "theirs.jpg").text
    assert all(
        words in page for words in ("but not the same bytes", "The archive", "A shop", "credits differ")
    )
    assert "copyright changed" not in page


def test_a_file_joined_by_hand_is_not_overlaid(photos, drain, compared):
    correction = api.decide("parent", photos["master.jpg"].image, photos["cat.jpg"].image)
    drain()
    for other in ("master.jpg", "crop.jpg"):
        page = compared(other, "cat.jpg").text
        assert "A person joined them" in page
        assert "The two cannot be lined up" in page
        assert "pv-overlay" not in page
    assert "aved as JPEG" not in compared("master.jpg", "cat.jpg").text
    assert "The second was made from the first" in compared("master.jpg", "cat.jpg").text

    api.undo(correction)
    api.decide("together", photos["master.jpg"].image, photos["cat.jpg"].image)
    drain()
    assert "nothing tells which came first" in compared("master.jpg", "cat.jpg").text


def test_an_unclear_capture_is_not_called_a_copy(photos, compared):
    Match.objects.update(facts={"capture_unclear": True})
    page = compared("master.jpg", "crop.jpg").text
    assert "Copy or second shot" in page
    assert "The second was made from the first" not in page


def test_facts_are_stored_and_worded_at_display(photos, compared):
    frozen = json.dumps(asdict(compared("master.jpg", "mirror.jpg").context["comparison"]))
    assert not any(words in frozen for words in ("made from", "cropped", "sure", "quality 72"))
    context = {"comparison": json.loads(frozen), "evidence": True}
    page = render_to_string("provenance_plugin/workspace/findings.html", context)
    assert all(words in page for words in ("The second was made from the first.", "Cropped to", "% sure"))


def test_a_comparison_that_was_frozen_in_words_is_shown_as_it_was():
    file = {"title": "Baths", "encoding": "JPEG at quality 84", "width": 3, "height": 2, "creator": "Zoë"}
    file["first_seen_at"] = "2026-03-01 09:00:00+00:00"
    step = {"file": file, "made_from": 1, "edits": "cropped to 62%", "confidence": "98% sure", "caveat": ""}
    chain = [{"file": None, "made_from": None}, step | {"credit_changes": "creator added"}]
    frozen = {"first": file, "second": file, "findings": ["As it was."], "chain": chain}
    page = "".join(
        render_to_string(f"provenance_plugin/workspace/{name}.html", {"comparison": frozen, "evidence": True})
        for name in ("pictures", "file_facts", "findings")
    )
    for words in ("As it was.", "Cropped to 62%. 98% sure.", "JPEG at quality 84", "Zoë", "(creator added)"):
        assert words in page


def test_a_use_is_outlined_on_each_page_that_holds_it(upload, drain, compared, admin_client):
    master = opened(lineage()["master.jpg"])
    pages = [Image.new("RGB", (1200, 1600), "white") for _ in range(3)]
    pages[1].paste(master, (120, 800))
    pages[2].paste(master, (480, 160))
    upload("master.jpg", lineage()["master.jpg"])
    upload(
        "book.tif", saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="tiff_lzw")
    )
    drain()
    for use, page, (left, top) in ((1, 2, (0.1, 0.5)), (2, 3, (0.4, 0.1))):
        shown = compared("master.jpg", "book.tif", query=f"&use={use}")
        comparison = shown.context["comparison"]
        xs, ys = zip(*(map(float, p.split(",")) for p in comparison.outline_on_second.split()), strict=True)
        assert (min(xs), min(ys), max(xs), max(ys)) == pytest.approx(
            (left, top, left + 0.5, top + 0.25), abs=0.02
        )
        assert f"book.tif, page {page}" in shown.text

        image = opened(admin_client.get(shown.context["second_image"]).content)
        assert image.getpixel(((left + 0.25) * image.width, (top + 0.12) * image.height)) != (255, 255, 255)
        # The alignment takes the middle of the outline to the middle of the master.
        a, b, c, d, e, f, g, h, i = comparison.alignment
        x, y = left + 0.25, top + 0.125
        middle = [value / (g * x + h * y + i) for value in (a * x + b * y + c, d * x + e * y + f)]
        assert middle == pytest.approx([0.5, 0.5], abs=0.02)
