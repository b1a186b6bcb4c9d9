"""Pictures that share only a part."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.registration.keypoints import Detail, find_keypoints
from provenance_plugin.engine.retrieval.keypoint_index import KeypointIndex
from provenance_plugin.engine.retrieval.visual_words import Vocabulary
from tests.pictures import groups, opened, photo, saved, with_cut_out


def uses(result):
    return {
        (match["a"], match["b"]): match for match in result["matches"] if match["relation"] == "component"
    }


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_cut_out_is_a_use_of_its_donor_and_joins_nothing(analyze, mirrored):
    donor, host = saved(photo("astronaut"), quality=90), saved(photo("rocket"), quality=90)
    source = ImageOps.mirror(opened(donor)) if mirrored else opened(donor)
    result = analyze(
        {"donor": donor, "host": host, "composite": saved(with_cut_out(opened(host), source), quality=88)}
    )
    assert groups(result, "family") == [{"composite", "host"}, {"donor"}]
    assert list(uses(result)) == [("donor", "composite")]
    left, top, right, bottom = uses(result)["donor", "composite"]["region"]
    assert left < 0.3 < right < 0.6 and top < 0.5 < bottom


def test_the_composite_is_the_one_whose_other_version_lacks_the_cut_out(analyze, engine, monkeypatch):
    rebuild = engine.rebuild

    def with_the_network_mistaken(pictures, verdicts):
        turned = [replace(v, facts=replace(v.facts, a_is_donor=not v.facts.a_is_donor)) for v in verdicts]
        return rebuild(pictures, turned)

    monkeypatch.setattr(engine, "rebuild", with_the_network_mistaken)
    donor, host = saved(photo("astronaut"), quality=90), saved(photo("rocket"), quality=90)
    composite = saved(with_cut_out(opened(host), opened(donor)), quality=88)
    assert list(uses(analyze({"donor": donor, "host": host, "composite": composite}))) == [
        ("donor", "composite")
    ]


def test_a_picture_whose_subject_was_replaced_is_its_derivative(analyze):
    original = saved(photo("astronaut"), quality=90)
    mask = Image.new("L", (512, 512))
    ImageDraw.Draw(mask).polygon(
        [(150, 20), (300, 40), (330, 210), (420, 330), (380, 512), (30, 512), (60, 270), (160, 190)], 255
    )
    edited = Image.composite(
        ImageOps.fit(photo("chelsea"), mask.size), opened(original), mask.filter(ImageFilter.BLUR)
    )
    assert groups(analyze({"original": original, "edited": saved(edited, quality=88)}), "tree") == [
        {"edited", "original"}
    ]


def test_a_shared_logo_is_no_match(analyze):
    logo = Image.new("RGB", (190, 130), "navy")
    draw = ImageDraw.Draw(logo)
    draw.ellipse((10, 10, 80, 80), "gold", "white", 4)
    draw.polygon([(100, 80), (140, 10), (180, 80)], "crimson")
    draw.text((12, 90), "PRESS AGENCY", "white", ImageFont.load_default(24))
    files = {}
    for number, name in enumerate(["coffee", "chelsea", "rocket"]):
        picture = photo(name)
        picture.paste(logo, (20 + 90 * number, 30 + 50 * number))
        files[name] = saved(picture, quality=88)
    assert analyze(files)["matches"] == []


@pytest.fixture(scope="module")
def votes_for():
    vocabulary, index = Vocabulary(Weights().trained("words")), KeypointIndex()

    def postings(image, probes):
        return vocabulary.postings([find_keypoints(image.convert("L"), Detail.COARSE)], probes)[0].tobytes()

    for key, name in enumerate(["astronaut", "coffee", "rocket", "gravel"]):
        index.add(key, postings(photo(name), 1))
    return lambda image: index.votes([postings(image, 3)])[0]


@settings(max_examples=15)
@given(degrees=st.floats(-180, 180), mirrored=st.booleans())
def test_keypoints_vote_for_a_picture_however_it_is_turned(votes_for, degrees, mirrored):
    turned = photo("astronaut").rotate(degrees, Image.Resampling.BICUBIC)
    votes = votes_for(ImageOps.mirror(turned) if mirrored else turned)
    assert list(votes) == [0]
    assert votes[0] > 400


def test_a_picture_without_keypoints_gets_no_votes(votes_for):
    assert votes_for(Image.fromarray(np.zeros((200, 200), np.uint8))) == {}
