import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from provenance_plugin.engine.media.preview import open_preview
from provenance_plugin.engine.registration.features import extract_features, unpack
from provenance_plugin.engine.registration.keypoints import Detail
from provenance_plugin.engine.registration.pair_view import LocalFeatures
from provenance_plugin.engine.registration.patches import PATCH_WIDTH
from tests.pictures import photo, saved


@settings(max_examples=20)
@given(st.integers(1, 512), st.integers(1, 512), st.sampled_from(Detail))
def test_packing_keeps_the_landmarks_of_a_picture_of_any_shape(width, height, detail):
    preview = saved(photo("coffee").resize((width, height)))
    exact = LocalFeatures.of(open_preview(preview, "YCbCr", detail.size_for).getchannel("Y"), detail)
    kept, _ = unpack(extract_features(preview, detail))
    assert kept.keypoints.size == exact.keypoints.size
    assert np.allclose(kept.keypoints.places, exact.keypoints.places, rtol=1e-3)
    assert np.allclose(kept.outline.edges, exact.outline.edges, atol=1e-3)
    cosines = (kept.keypoints.patches * exact.keypoints.patches).sum(0)
    assert (cosines > 0.999).all()


def test_a_blank_picture_has_a_survey_with_no_keypoints():
    features, _ = unpack(extract_features(saved(Image.new("RGB", (300, 200))), Detail.COARSE))
    assert features.keypoints.patches.shape == (PATCH_WIDTH, 0)
