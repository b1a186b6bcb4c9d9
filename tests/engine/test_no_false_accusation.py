"""Pictures that line up perfectly, and are no copies."""

import numpy as np
import pytest
import skimage.data
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps

from provenance_plugin.engine.core.records import Capture
from provenance_plugin.engine.evidence.particular import peak_to_sidelobe
from provenance_plugin.engine.verification.pixel_checks import weight_of_metadata
from tests.pictures import groups, opened, photo, saved


def frames(noise, shift=0.0, **options):
    """Two exposures of one scene."""
    rng, scene = np.random.default_rng(1), photo("coffee").resize((900, 600), Image.Resampling.BICUBIC)
    for number in range(2):
        moved = scene.rotate(shift * number, Image.Resampling.BICUBIC).crop((30, 30, 870, 570))
        pixels = np.asarray(moved) * (1 - 0.2 * bool(shift) * number) + rng.normal(0, noise, (540, 840, 1))
        yield saved(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), quality=90, **options)


def test_two_shots_keep_their_own_copies(analyze):
    first, second = frames(noise=2.5, shift=0.7)
    files = {"1": first, "2": second}
    for name, data in list(files.items()):
        files[f"{name} crop"] = saved(opened(data).crop((37, 21, 700, 480)), quality=85)
        files[f"{name} small"] = saved(ImageOps.scale(opened(data), 0.7), quality=85)
    result = analyze(files)
    assert groups(result, "tree") == [{"1", "1 crop", "1 small"}, {"2", "2 crop", "2 small"}]
    assert len(groups(result, "family")) == 1


REFRAMINGS = {
    "turned": lambda image: image.crop((210, 90, 620, 430)).rotate(17, Image.Resampling.BICUBIC, expand=True),
    "bordered": lambda image: ImageOps.expand(image.crop((60, 140, 400, 420)), 30, "navy"),
}


@pytest.mark.parametrize("edit", REFRAMINGS)
def test_a_reframed_shot_is_a_copy_of_itself_and_not_of_the_shot_before(analyze, edit):
    first, second = frames(noise=4, shift=0.7)
    reframed = saved(REFRAMINGS[edit](opened(second)), quality=75)
    assert len(groups(analyze({"first": first, "reframed": reframed}), "tree")) == 2
    assert len(groups(analyze({"second": second, "reframed": reframed}), "tree")) == 1


def exif(serial, time):
    tags = Image.Exif()
    tags.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.BodySerialNumber: serial, ExifTags.Base.DateTimeOriginal: time}
    )
    return tags


def test_forged_metadata_does_not_outweigh_shared_noise(analyze):
    original = next(frames(noise=3, exif=exif("100", "2020:01:01 10:00:00")))
    copy = saved(opened(original).crop((40, 20, 800, 500)), quality=88, exif=exif("7", "1999:05:05 08:00:00"))
    assert groups(analyze({"original": original, "copy": copy}), "tree") == [{"original", "copy"}]


def test_copied_metadata_does_not_outweigh_separate_noise(analyze):
    first, second = frames(noise=4, exif=exif("100", "2020:01:01 10:00:00"))
    assert len(groups(analyze({"1": first, "2": second}), "tree")) == 2


@pytest.mark.parametrize(
    ("other", "sign"),
    [
        (Capture(serial="2"), 1),
        (Capture(serial="1", taken_at="2020:01:01 10:00:00.75"), 1),
        (Capture(serial="1", taken_at="2020:01:01 10:00:00.25"), -1),
        (Capture(taken_at="2020:01:01 10:00:00"), 0),
        (Capture(), 0),
    ],
)
def test_metadata_tells_of_two_exposures_or_one_or_nothing(other, sign):
    ours = Capture(serial="1", taken_at="2020:01:01 10:00:00.25")
    assert np.sign(weight_of_metadata(ours, other)) == np.sign(weight_of_metadata(other, ours)) == sign


def test_a_pair_too_small_to_tell_is_never_called_a_plain_copy(analyze):
    small = [saved(ImageOps.contain(opened(frame), (120, 120)), quality=70) for frame in frames(2, shift=0.4)]
    images = analyze(dict(zip("ab", small, strict=True)))["images"]
    assert {image.get("caveat") for image in images if image["parent"]} <= {"copy-or-second-shot"}
    assert images[0]["family"] == images[1]["family"]


def invoice(seed, lines):
    rng, page = np.random.default_rng(seed), Image.new("RGB", (700, 900), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    draw.text((40, 30), "Harbour Supplies - INVOICE", "navy", ImageFont.load_default(36))
    draw.rectangle((40, 150, 660, 175), "navy")
    for row in range(14):
        draw.text((45, 190 + 30 * row), f"Item {row + 1}: rope, tar and canvas", "black", font)
        draw.line((40, 213 + 30 * row, 660, 213 + 30 * row), "grey")
        amount = rng.integers(1000, 99999) if row < lines else 500
        draw.text((560, 190 + 30 * row), str(amount), "black", font)
    for row in range(7):
        draw.text(
            (40, 720 + 20 * row),
            f"Clause {row}. Goods remain ours until they are paid for in full.",
            "black",
            font,
        )
    return page


@pytest.mark.parametrize("lines", [14, 4])
def test_invoices_on_one_form_are_unrelated_and_their_copies_are_found(analyze, lines):
    files = {f"{seed}": saved(invoice(seed, lines), quality=88) for seed in range(3)}
    stamped = opened(files["0"])
    ImageDraw.Draw(stamped).text((200, 420), "PAID", "red", ImageFont.load_default(110))
    files |= {"0 stamped": saved(stamped), "1 small": saved(ImageOps.scale(opened(files["1"]), 0.7))}
    result = analyze(files)
    assert groups(result, "tree") == groups(result, "family") == [{"0", "0 stamped"}, {"1", "1 small"}, {"2"}]


def faces(count):
    return [
        Image.fromarray((255 * face).astype(np.uint8)).resize((100, 100), Image.Resampling.BICUBIC)
        for face in skimage.data.lfw_subset()[:count]
    ]


def test_strangers_with_one_layout_are_no_family(analyze):
    result = analyze({f"{number}": saved(face, "PNG") for number, face in enumerate(faces(60))})
    assert len(groups(result, "family")) == 60


def test_one_scene_in_another_band_agrees_sharply_and_two_faces_do_not():
    scene = photo("camera").convert("L")
    other_band = scene.point(lambda level: abs(2 * level - 255))
    assert peak_to_sidelobe(scene, other_band, np.eye(3)) > 20
    first, *others = faces(12)
    assert max(peak_to_sidelobe(first, other, np.eye(3)) for other in others) < 8
