"""A crop in a plain surround is a copy, though its original shows something else where the surround is."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from provenance_plugin.engine.evidence.canvas import Canvas, without_fills
from provenance_plugin.engine.registration.surround import corners_within_surround
from tests.pictures import opened, photo, saved

SURROUNDS = {
    "border": lambda crop: ImageOps.expand(crop, (70, 20, 10, 90), "white"),
    "letterbox": lambda crop: ImageOps.pad(crop, (260, 480), color="black"),
    "turned": lambda crop: crop.rotate(35, Image.Resampling.BICUBIC, expand=True, fillcolor="teal"),
}


def test_a_crop_in_a_surround_is_a_child_and_not_a_cut_out(analyze):
    files = {}
    for name, (kind, surround) in zip(("coffee", "astronaut", "chelsea"), SURROUNDS.items(), strict=True):
        files[f"{kind}-original"] = original = saved(photo(name), quality=90)
        width, height = opened(original).size
        crop = opened(original).crop((width // 5, height // 5, width * 3 // 4, height * 3 // 4))
        files[kind] = saved(surround(crop), quality=80)
    result = analyze(files)
    parents = {image["path"]: image["parent"] for image in result["images"] if image["parent"]}
    assert parents == {kind: f"{kind}-original" for kind in SURROUNDS}
    assert {match["relation"] for match in result["matches"]} == {"derivative"}


def test_the_corners_are_those_of_the_picture():
    framed = ImageOps.expand(photo("coffee").resize((200, 100)), (100, 20, 100, 80), "white")
    corners = corners_within_surround(opened(saved(framed, quality=80)).convert("L"))
    assert np.r_[corners.min(0), corners.max(0)] == pytest.approx((0.25, 0.1, 0.75, 0.6), abs=0.02)


def test_neither_a_photograph_nor_a_page_has_a_surround():
    page = Image.new("L", (300, 400), "white")
    ImageDraw.Draw(page).multiline_text((40, 40), "Received of the donor, one album\n" * 18)
    assert corners_within_surround(page) is None
    assert corners_within_surround(photo("coffee").convert("L")) is None


def test_a_fill_over_the_other_picture_is_no_evidence_of_capture_but_a_shared_backdrop_is():
    rng = np.random.default_rng(0)
    scene, on_backdrop = rng.integers(120, 250, (2, 64, 64), np.uint8)
    on_backdrop[:, :32] = 90 + rng.integers(-2, 3, (64, 32))
    filled = np.where(np.arange(64) < 32, np.uint8(90), scene)

    def valid(other, its_level):
        canvas = Canvas(filled, other, np.ones((64, 64), bool), np.empty(0), 1)
        return without_fills(canvas, (90, its_level)).valid

    assert (valid(scene, None) == (np.arange(64) >= 32)).all()
    assert valid(on_backdrop, 90).all()
