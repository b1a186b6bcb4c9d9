import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.core.geometry import area, inverse, project, scaling, shape_of, shifting
from provenance_plugin.engine.core.overlaps import UNIT_CORNERS, overlap


def turning(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


scales, angles, shifts = st.floats(0.2, 5), st.floats(-179, 179), st.floats(-1, 1)


@given(scales, angles, st.booleans())
def test_shape_recovers_what_made_the_matrix(scale, degrees, mirrored):
    shape = shape_of(turning(degrees) @ scaling(-scale if mirrored else scale, scale), UNIT_CORNERS)
    assert (shape.scale, shape.degrees, shape.stretch) == pytest.approx((scale, degrees, 1), abs=1e-6)
    assert shape.mirrored == mirrored


@given(scales, angles, shifts, shifts)
def test_the_overlap_is_one_region_seen_from_either_side(scale, degrees, x, y):
    alignment = shifting(x, y) @ turning(degrees) @ scaling(scale, scale)
    assert area(project(alignment, overlap(alignment))) == pytest.approx(
        area(overlap(inverse(alignment))), abs=1e-4
    )
