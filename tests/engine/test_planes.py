"""The quick arithmetic on pixels gives what the plain way of writing it would."""

import cv2
import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.core.geometry import resized, scaling, warp
from provenance_plugin.engine.core.planes import cell_weights, luma_chroma, planes_of, quantiles
from provenance_plugin.engine.evidence.fits import match_tones
from provenance_plugin.engine.evidence.prnu import enhanced_prnu
from tests.pictures import photo


@given(st.lists(st.integers(0, 255), min_size=1), st.lists(st.floats(0, 1), min_size=1))
def test_quantiles_are_numpys(values, shares):
    assert quantiles(np.array(values, np.uint8), shares) == pytest.approx(
        np.quantile(values, shares), abs=1e-3
    )


@given(st.integers(24, 320), st.integers(24, 320))
def test_cell_weights_give_opencvs_means(height, width):
    plane = np.random.default_rng(0).random((height, width), np.float32)
    means = cell_weights(height, 24) @ plane @ cell_weights(width, 24).T
    assert means == pytest.approx(cv2.resize(plane, (24, 24), interpolation=cv2.INTER_AREA), abs=1e-3)


@pytest.mark.parametrize("size", [(300, 200), (270, 180), (90, 60)])
def test_an_upright_box_is_drawn_as_warping_draws_it(size):
    image = photo("coffee").crop((0, 0, 300, 200))
    warped, valid = warp(image, scaling(300 / size[0], 200 / size[1]), size)
    assert valid.all()
    assert np.abs(resized(image, size) - warped.astype(int)).max() <= 1


@pytest.mark.parametrize("size", [(160, 107), (3, 160), (1, 1)])
def test_a_curve_and_a_channel_mix_are_replayed_under_an_overlay(size):
    parent = planes_of(np.asarray(photo("coffee").resize(size)))
    child = luma_chroma(255 * (parent[[1, 0, 2]] / 255) ** 0.8)
    overlaid = child.copy()
    overlaid[0, 20:35, 20:60] = 255
    assert np.abs(match_tones(parent, overlaid, np.ones(size[::-1], bool)) - child).mean() < 1


def test_sensor_noise_is_the_attenuated_wavelet_detail_of_each_picture_in_a_batch():
    pictures = np.random.default_rng(0).normal(128, 0.5, (2, 48, 80)).astype(np.float32)
    for picture, noise in zip(pictures, enhanced_prnu(pictures), strict=True):
        # So faint a detail passes Wiener's filter whole.
        detail = np.dstack(pywt.dwt2(picture, "db4", "periodization")[1]).ravel()
        assert noise[: len(detail)] == pytest.approx(
            np.sign(detail) * (1 - np.exp(-np.abs(detail))), abs=1e-3
        )
