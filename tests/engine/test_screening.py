import numpy as np
import pytest
from PIL import ImageOps

from provenance_plugin.engine.registration.keypoints import Registration
from provenance_plugin.engine.registration.pair_view import RegistrationCandidates
from provenance_plugin.engine.registration.screen import Thumbnail, may_be_negative, screened
from tests.pictures import photo

CUP, CAT = photo("coffee"), photo("chelsea")


def thumbnail(image):
    return Thumbnail.of(image.convert("YCbCr"))


def proposal(alignment, inliers=4, edges=0.0):
    return RegistrationCandidates((Registration(np.array(alignment, float), inliers=inliers),), 0, edges)


def test_a_weak_registration_passes_only_if_the_shapes_agree():
    into_the_corner = proposal([[2, 0, -1], [0, 2, -1], [0, 0, 1]])
    assert screened(into_the_corner, thumbnail(CUP), thumbnail(CUP.crop((300, 200, 600, 400))))
    assert not screened(into_the_corner, thumbnail(CUP), thumbnail(CAT))
    assert screened(proposal(np.eye(3), inliers=8), thumbnail(CUP), thumbnail(CAT)).only_in_part
    assert screened(proposal(np.eye(3), inliers=40), thumbnail(CUP), thumbnail(CAT))


@pytest.mark.parametrize("palette", [("black", "white"), ("navy", "yellow")])
def test_edges_alone_suffice_only_against_a_single_band(palette):
    by_edges = proposal(np.eye(3), inliers=0, edges=0.3)
    assert screened(by_edges, thumbnail(CUP), thumbnail(ImageOps.colorize(CAT.convert("L"), *palette)))
    assert not screened(by_edges, thumbnail(CUP), thumbnail(CAT))


def test_negatives_are_tried_unless_the_tones_rule_them_out():
    crop = CUP.crop((60, 20, 500, 380))
    assert may_be_negative(thumbnail(CUP), thumbnail(ImageOps.invert(crop)))
    assert may_be_negative(thumbnail(CUP), thumbnail(ImageOps.invert(crop.convert("L"))))
    assert not may_be_negative(thumbnail(CUP), thumbnail(crop))
