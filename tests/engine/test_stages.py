"""The shipped networks on real photographs that they were not trained on."""

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw, ImageFont, ImageOps

from provenance_plugin.engine.core.errors import MissingWeights
from provenance_plugin.engine.folder import analyze_folder
from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.result import as_json
from provenance_plugin.engine.stages import Engine
from tests.pictures import TRUE_PARENTS, groups, lineage, opened, parents, photo, saved, write_files


def test_parents_and_edits(analyze):
    result = analyze(lineage())
    assert parents(result) == TRUE_PARENTS
    explanations = {image["path"]: image.get("explanation") for image in result["images"]}
    assert explanations["crop.jpg"] == "cropped to 71%, saved as JPEG at quality 84"
    assert explanations["mirror.jpg"] == "mirrored, saved as JPEG at quality 72"
    assert explanations["small.webp"] == "reduced to 60%, saved as WebP"


def test_an_enlarged_copy_saved_at_higher_quality_is_still_the_child(analyze):
    original = saved(photo("chelsea"), quality=75)
    enlarged = saved(ImageOps.scale(opened(original), 1.4), quality=95)
    assert parents(analyze({"a.jpg": enlarged, "b.jpg": original})) == {"a.jpg": "b.jpg", "b.jpg": None}


def pasted(image):
    backdrop = photo("grass").resize((760, 560))
    backdrop.paste(image, (210, 90))
    return backdrop


DISGUISES = {
    "hard crop": lambda image: image.crop((130, 60, 340, 220)),
    "rotation": lambda image: image.rotate(37, Image.Resampling.BICUBIC, expand=True),
    "quarter turn and mirror": lambda image: image.transpose(Image.Transpose.TRANSPOSE),
    "perspective": lambda image: image.transform(
        image.size, Image.Transform.PERSPECTIVE, (1.1, 0.1, -20, 0, 1.2, -9, 0, 6e-4)
    ),
    "negative": ImageOps.invert,
    "thumbnail": lambda image: ImageOps.contain(image, (96, 96)),
    "letterbox": lambda image: ImageOps.expand(image, (300, 120)),
    "pasted": pasted,
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_found(analyze, disguise):
    cat = lineage()["cat.jpg"]
    result = analyze(
        {
            "cat.jpg": cat,
            "copy.jpg": saved(DISGUISES[disguise](opened(cat))),
            "other.jpg": lineage()["master.jpg"],
        }
    )
    assert groups(result, "tree") == [{"cat.jpg", "copy.jpg"}, {"other.jpg"}]


def test_a_crop_too_small_for_the_coarse_keypoints_is_found(analyze):
    crop = photo("coffee").crop((162, 85, 329, 210))
    result = analyze({"whole.jpg": saved(photo("coffee")), "crop.jpg": saved(crop)})
    assert parents(result) == {"whole.jpg": None, "crop.jpg": "whole.jpg"}


def test_two_viewpoints_of_one_scene_accuse_nobody(analyze):
    left, right, _ = skimage.data.stereo_motorcycle()
    result = analyze({"left.jpg": saved(Image.fromarray(left)), "right.jpg": saved(Image.fromarray(right))})
    assert len(groups(result, "tree")) == 2
    assert "derivative" not in [match["relation"] for match in result["matches"]]


def test_frames_from_a_tripod_are_separate_shots_and_a_copy_of_one_is_not(analyze):
    rng, scene = np.random.default_rng(0), np.asarray(photo("coffee").reduce(2).resize((480, 320)))
    first, second = (
        saved(
            Image.fromarray((scene + rng.normal(0, 4, (320, 480, 1))).clip(0, 255).astype(np.uint8)),
            quality=92,
        )
        for _ in range(2)
    )
    result = analyze(
        {
            "1.jpg": first,
            "2.jpg": second,
            "copy.jpg": saved(opened(first).crop((9, 13, 440, 300)), quality=88),
        }
    )
    assert groups(result, "tree") == [{"1.jpg", "copy.jpg"}, {"2.jpg"}]
    assert len(groups(result, "family")) == 1


def watermarked(name):
    image = ImageOps.fit(photo(name), (480, 320))
    ImageDraw.Draw(image).text(
        (240, 160), "AGENCY\nPROOF", "white", ImageFont.load_default(90), "mm", stroke_width=2
    )
    return image


def framed(name):
    frame = photo("brick").resize((480, 360))
    frame.paste(ImageOps.fit(photo(name), (340, 240)), (70, 60))
    return frame


def dark_frame(name):
    return Image.fromarray(np.random.default_rng(len(name)).poisson(3, (320, 480, 3)).astype(np.uint8))


@pytest.mark.parametrize("template", [watermarked, framed, dark_frame])
def test_a_shared_template_is_no_match(analyze, template):
    assert (
        analyze({f"{name}.jpg": saved(template(name)) for name in ("coffee", "chelsea", "moon")})["matches"]
        == []
    )


def test_a_featureless_picture_matches_only_its_identical_twin(analyze):
    white = Image.new("RGB", (300, 200), "white")
    result = analyze(
        {
            "a.png": saved(white, "PNG"),
            "b.bmp": saved(white, "BMP"),
            "c.png": saved(white.resize((240, 160)), "PNG"),
        }
    )
    assert groups(result, "family") == [{"a.png", "b.bmp"}, {"c.png"}]


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (3000, 3), (17, 15)])
def test_extreme_shapes_are_analysed(analyze, size):
    image = photo("coffee").resize(size)
    result = analyze({"a.png": saved(image, "PNG"), "b.jpg": saved(image), "c.jpg": lineage()["master.jpg"]})
    assert (len(result["images"]), result["skipped"]) == (3, [])


def test_missing_weights_are_an_error(tmp_path):
    with pytest.raises(MissingWeights, match="missing"):
        Engine(Weights(tmp_path))


def test_damaged_weights_are_an_error(tmp_path):
    (tmp_path / "cut").write_bytes(Weights().trained("descriptor").read_bytes()[:1000])
    with pytest.raises(MissingWeights, match="damaged"):
        Engine(Weights(descriptor=tmp_path / "cut"))


def test_the_shipped_weights_need_nothing_from_the_hub(tmp_path):
    assert Engine(Weights(trunk_folder=tmp_path)).version == Weights().version("default")


def test_two_plain_gradients_are_not_copies(analyze):
    ramp = Image.linear_gradient("L")
    colours = Image.merge("RGB", (ramp, ramp.rotate(90), ramp.rotate(180)))
    files = {
        "grey.png": ramp.resize((128, 128)),
        "colours.png": colours.resize((128, 128)),
        "small.png": colours.resize((32, 32)),
    }
    assert analyze({name: saved(image, "PNG") for name, image in files.items()})["matches"] == []


def test_a_file_that_changes_during_the_run_is_skipped(tmp_path, monkeypatch):
    engine = Engine(Weights())  # the shared one remembers these pixels
    match = engine.match

    def empty_it_then_match(*arguments):
        (tmp_path / "crop.jpg").write_bytes(b"")
        return match(*arguments)

    monkeypatch.setattr(engine, "match", empty_it_then_match)
    result = as_json(analyze_folder(write_files(tmp_path, lineage()), engine)[0])
    assert [entry["path"] for entry in result["skipped"]] == ["crop.jpg"]
    assert parents(result)["mirror.jpg"] == "master.jpg"


def test_a_picture_matches_in_every_colour_mode(analyze):
    cup = opened(lineage()["master.jpg"])
    deep = Image.fromarray(np.asarray(cup.convert("L"), np.uint16) * 257)
    files = {f"{mode}.TIF": saved(cup.convert(mode), "TIFF") for mode in ("CMYK", "L", "P", "1", "RGBA")}
    result = analyze(files | {"deep.jpg": saved(deep, "PNG"), "crop.jpg": lineage()["crop.jpg"]})
    assert len(groups(result, "tree")) == 1


def test_a_folder_keeps_in_memory_only_the_previews_that_lineage_and_reports_look_at(engine, tmp_path):
    master, twice = photo("coffee"), saved(photo("rocket"))
    files = {"master": saved(master), "copy": saved(master.reduce(2)), "alone": saved(photo("chelsea"))}
    analysis, pictures = analyze_folder(
        write_files(tmp_path, files | {"once": twice, "again": twice}), engine
    )
    assert [name for name, digest in analysis.digests.items() if not pictures[digest].preview] == ["alone"]
