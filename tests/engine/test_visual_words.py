import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.registration.keypoints import Keypoints
from provenance_plugin.engine.registration.patches import PATCH_WIDTH, of_unit_length
from provenance_plugin.engine.retrieval.visual_words import MIRROR, Vocabulary

WORDS_FILE = Weights().trained("words")


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary(WORDS_FILE)


def keypoints(count, rng):
    patches = of_unit_length(rng.normal(size=(PATCH_WIDTH, count)).astype(np.float32))
    return Keypoints((200, 200), rng.uniform(0, 200, count) + 9j, np.full(count, 3 + 1j), patches)


@given(counts=st.lists(st.integers(0, 150), min_size=1, max_size=3), probes=st.integers(1, 5))
def test_each_picture_of_a_batch_gets_its_keypoints_nearest_words_and_their_codes(vocabulary, counts, probes):
    rng = np.random.default_rng(counts)
    pictures = [keypoints(count, rng) for count in counts]
    centres, planes = (load_file(WORDS_FILE)[name].astype(float) for name in ("centres", "planes"))
    words = np.stack([centres, centres * MIRROR], 1).reshape(-1, PATCH_WIDTH)
    for picture, postings in zip(pictures, vocabulary.postings(pictures, probes), strict=True):
        distances = np.square(words).sum(1)[:, None] - 2 * words @ picture.patches
        found = np.take_along_axis(distances, postings["word"].astype(int), 0)
        np.testing.assert_allclose(found, np.sort(distances, 0)[:probes], atol=1e-5)
        sides = (picture.patches.T - words[postings["word"]]) @ planes
        assert (np.unpackbits(postings["code"], -1) == (sides > 0))[np.abs(sides) > 1e-5].all()
