import numpy as np
import pytest
from PIL import ImageOps

from provenance_plugin.engine.core.geometry import project
from provenance_plugin.engine.core.overlaps import UNIT_CORNERS
from provenance_plugin.engine.registration.keypoints import Detail, find_keypoints, register_by_keypoints
from tests.pictures import photo


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("negative", [False, True])
def test_one_description_serves_for_mirror_images_and_negatives(mirrored, negative):
    grey = photo("coffee").convert("L")
    copy = ImageOps.mirror(grey) if mirrored else grey
    copy = ImageOps.invert(copy) if negative else copy
    ours, theirs = (find_keypoints(side, Detail.COARSE) for side in (grey, copy))

    found = register_by_keypoints(ours, theirs, try_negative=True)

    assert found.negative == negative
    assert found.inliers > len(ours.places) / 2
    corners = np.abs(UNIT_CORNERS - (mirrored, 0))
    assert project(found.alignment, UNIT_CORNERS) == pytest.approx(corners, abs=0.01)
