"""Steps after which the later file looks like the richer one."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageOps

from provenance_plugin.engine.evidence.enlargement import pixel_repeat
from tests.pictures import lineage, opened, parents, photo, saved


def entry(result, path):
    return next(image for image in result["images"] if image["path"] == path)


def deep(pixels, extension=".tif"):
    return cv2.imencode(extension, (257 * pixels[..., ::-1]).clip(0, 65535).astype(np.uint16))[1].tobytes()


def scan():
    """A print on its mount above a colour target, with the scanner's noise over all of it."""
    bed = ImageOps.expand(ImageOps.expand(photo("chelsea"), 14, "beige"), (25, 25, 25, 100), "#303030")
    for number, colour in enumerate(["red", "green", "blue", "yellow", "cyan", "white", "grey"]):
        ImageDraw.Draw(bed).rectangle((40 + 60 * number, 375, 90 + 60 * number, 425), colour)
    return np.asarray(bed) * 0.85 + 12 + np.random.default_rng(0).normal(0, 1.5, (bed.height, bed.width, 3))


def test_a_scan_its_master_and_their_access_copies(analyze):
    master = ((scan()[45:333, 45:485] - 12) / 0.85).clip(0, 255)
    export = Image.fromarray(master.round().astype(np.uint8))
    result = analyze(
        {
            "scan.tif": deep(scan()),
            "master.tif": deep(master),
            "export.png": saved(export, "PNG"),
            "web.jpg": saved(ImageOps.scale(export, 0.7)),
        }
    )
    assert parents(result) == {
        "scan.tif": None,
        "master.tif": "scan.tif",
        "export.png": "master.tif",
        "web.jpg": "export.png",
    }
    assert entry(result, "export.png")["edits"] == ["depth", "resave"]
    assert "identical" not in [match["relation"] for match in result["matches"]]


def test_an_8_bit_scan_with_its_target_is_the_parent_of_its_crop(analyze):
    whole = saved(Image.fromarray(scan().clip(0, 255).astype(np.uint8)), quality=92)
    crop = saved(ImageOps.autocontrast(opened(whole).crop((43, 45, 485, 333))), quality=92)
    assert parents(analyze({"scan": whole, "crop": crop})) == {"scan": None, "crop": "scan"}


def test_16_bits_that_hold_only_8_earn_nothing(analyze):
    original = lineage()["cat.jpg"]
    padded = deep(np.asarray(opened(original), float)[10:, 10:])
    result = analyze({"cat.jpg": original, "padded.tif": padded})
    assert parents(result) == {"cat.jpg": None, "padded.tif": "cat.jpg"}


def test_two_16_bit_files_with_the_same_samples_are_identical(analyze):
    result = analyze({"a.tif": deep(scan()), "b.png": deep(scan(), ".png")})
    assert [match["relation"] for match in result["matches"]] == ["identical"]


def barrel(image, strength):
    y, x = np.indices(image.size[::-1], np.float32)
    x, y = x - image.width / 2, y - image.height / 2
    growth = 1 + strength * ((x * x + y * y) / (min(image.size) / 2) ** 2 - 1)
    maps = x * growth + image.width / 2, y * growth + image.height / 2
    return Image.fromarray(cv2.remap(np.asarray(image), *maps, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE))


@pytest.mark.parametrize("strength", [0.025, -0.025])
def test_a_lens_correction_is_a_copy_and_is_named(analyze, strength):
    original = lineage()["master.jpg"]
    result = analyze(
        {"original": original, "corrected": saved(barrel(opened(original), strength), quality=85)}
    )
    assert parents(result) == {"original": None, "corrected": "original"}
    assert entry(result, "corrected")["edits"] == ["lens", "resave"]


def test_a_colourised_copy_comes_from_the_black_and_white_one(analyze):
    original = saved(photo("camera").convert("L"), quality=80)
    ramp = Image.linear_gradient("L").resize((512, 512)).point(lambda level: 108 + level // 6)
    washed = Image.merge("YCbCr", [opened(original).convert("L"), ramp, ramp.rotate(90)])
    result = analyze({"original": original, "colourised": saved(washed, quality=88)})
    assert parents(result) == {"original": None, "colourised": "original"}


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_repeated_pixels_are_an_enlargement(analyze, format):
    original = saved(photo("chelsea"), "PNG")
    doubled = saved(ImageOps.scale(opened(original), 2, Image.Resampling.NEAREST), format, quality=92)
    assert parents(analyze({"original": original, "doubled": doubled})) == {
        "original": None,
        "doubled": "original",
    }


@given(factor=st.sampled_from([1, 2, 3, 4, 8]), left=st.integers(0, 9), top=st.integers(0, 9))
def test_the_factor_of_repeated_pixels_is_found_wherever_they_are_cut(factor, left, top):
    enlarged = ImageOps.scale(photo("chelsea").crop((100, 50, 220, 150)), factor, Image.Resampling.NEAREST)
    assert pixel_repeat(enlarged.crop((left, top, *enlarged.size))) == factor


def test_a_changed_orientation_tag_is_a_turn_with_no_save_and_no_sure_direction(analyze):
    def tagged(orientation):
        tags = Image.Exif()
        tags[ExifTags.Base.Orientation] = orientation
        return saved(photo("chelsea"), quality=85, exif=tags)

    (child,) = [image for image in analyze({"a": tagged(1), "b": tagged(6)})["images"] if image["parent"]]
    assert (child["edits"], child["caveat"]) == (["turn"], "direction-unclear")
    assert child["confidence"] <= 0.5


def test_a_halftone_is_not_called_a_mark(analyze):
    original = saved(photo("astronaut").convert("L"), quality=90)
    y, x = np.indices((512, 512)) * 2 * np.pi / 4
    dots = np.asarray(opened(original).convert("L")) > 128 + 60 * (np.cos(x) + np.cos(y))
    result = analyze({"original": original, "halftone": saved(Image.fromarray(dots), "PNG")})
    assert parents(result) == {"original": None, "halftone": "original"}
    assert "overlay" not in entry(result, "halftone")["edits"]
