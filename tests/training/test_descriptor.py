import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from provenance_plugin.training.descriptor import contrastive_loss
from provenance_plugin.training.descriptor_batches import Batches
from provenance_plugin.training.descriptor_views import QUARTERS, VIEWS, WHOLES

WINDOWS = WHOLES + QUARTERS


def batches_of(scenes, kinds):
    """Each view is its own address. Scenes look alike if their numbers differ by a multiple of `kinds`."""
    views = np.moveaxis(np.indices((scenes, WINDOWS, VIEWS)), 0, -1)
    return Batches(views, torch.eye(kinds)[torch.arange(scenes) % kinds, None].expand(-1, WINDOWS, -1))


@given(scenes=st.integers(1, 120), seed=st.integers(0, 99))
def test_a_pair_is_two_views_of_one_window_and_no_other_pair_shows_it(scenes, seed):
    first, second = np.split(batches_of(scenes, kinds=7).draw(np.random.default_rng(seed)), 2)
    assert (first[:, :2] == second[:, :2]).all()
    assert (first[:, 2] != second[:, 2]).all()
    for scene in set(first[:, 0]):
        windows = first[first[:, 0] == scene, 1]
        assert len(set(windows)) == len(windows)
        assert len(windows) == 1 or windows.min() >= WHOLES


def test_a_batch_holds_far_more_lookalikes_than_chance_would_bring():
    scenes = {scene for scene, _ in batches_of(1200, kinds=200).windows(np.random.default_rng(0))}
    kinds = {scene % 200 for scene in scenes}
    assert len(scenes) - len(kinds) >= 30  # Chance brings about ten.


def test_the_loss_falls_as_partners_meet_and_as_strangers_part():
    torch.manual_seed(0)
    pictures, noise = torch.randn(8, 32).repeat(2, 1), torch.randn(16, 32)

    def loss(vectors):
        return contrastive_loss(F.normalize(vectors))

    assert loss(pictures) < loss(pictures + 2 * noise)
    assert loss(pictures) < loss(pictures + 2)
