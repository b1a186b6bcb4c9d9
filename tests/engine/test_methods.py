import numpy as np
import pytest
import torch

from provenance_plugin.engine.core.records import TrunkName, Variant
from provenance_plugin.engine.evidence.prnu import enhanced_prnu
from provenance_plugin.engine.lineage.methods.paper import link_by_depth
from provenance_plugin.engine.lineage.methods.spectral import spectral_clusters
from provenance_plugin.engine.networks.stccnn import STCCNN
from provenance_plugin.engine.registration.pair_view import (
    GEOMETRY_WIDTH,
    MAP_CHANNELS,
    MAP_SIDE,
    STREAM_SIDE,
)
from tests.pictures import photo


def test_prnu_follows_the_noise_and_not_the_scene():
    rng = np.random.default_rng(0)
    scenes = [
        np.asarray(photo(name).convert("L").resize((24, 24)).resize((96, 96)), np.float32)
        for name in ("coffee", "moon")
    ]
    first, second = rng.normal(0, 2, (2, 96, 96)).astype(np.float32)
    reference = enhanced_prnu(scenes[0] + first)
    same_noise, same_scene = (
        np.corrcoef(reference, enhanced_prnu(other))[0, 1]
        for other in (scenes[1] + first, scenes[0] + second)
    )
    assert same_noise > 0.7
    assert same_scene < 0.2


def test_spectral_clustering_separates_a_tight_cluster_from_a_loose_one():
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(2, 50)), 6, axis=0) + rng.normal(size=(12, 50)) * np.repeat(
        [[0.05], [0.4]], 6, axis=0
    )
    labels = spectral_clusters([rows])
    assert len(set(labels[:6])) == len(set(labels[6:])) == 1
    assert labels[0] != labels[6]


def test_link_prediction_keeps_one_root_and_links_by_prnu():
    places = np.array([0.0, 10, 4, 5, 9])
    parents, root_ranks = link_by_depth(np.array([0, 0, 1, 2, 2]), (places[:, None] - places) ** 2)
    assert parents == [None, 0, 0, 2, 1]
    assert root_ranks[:2].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("trunk", "variant"),
    [
        *((TrunkName.COMPACT, variant) for variant in Variant),
        (TrunkName.RESNET34, Variant.FULL),
        (TrunkName.VGG16, Variant.NO_CROSS),
        (TrunkName.RESNET34, Variant.TWO_CHANNEL),
    ],
)
def test_each_variant_of_st_ccnn_learns_through_the_parts_that_it_names(trunk, variant):
    torch.manual_seed(0)
    network = STCCNN(trunk, variant)
    shape = (2, STREAM_SIDE, STREAM_SIDE) if trunk == TrunkName.COMPACT else (6, 224, 224)
    streams = torch.randint(256, (2, *shape), dtype=torch.uint8)
    network(streams, torch.rand(2, MAP_CHANNELS, MAP_SIDE, MAP_SIDE), torch.rand(2, GEOMETRY_WIDTH))[
        0, 0
    ].backward()
    learning = {
        name.split(".")[0]
        for name, weight in network.named_parameters()
        if weight.grad is not None and weight.grad.any()
    }
    assert ("cross_stages" in learning) == (
        variant in (Variant.FULL, Variant.NO_TRANSFORMERS, Variant.BOTH_TRANSFORMERS)
    )
    assert ("transformers" in learning) == (
        variant in (Variant.FULL, Variant.NO_CROSS, Variant.BOTH_TRANSFORMERS)
    )
    assert ("image_stages" in learning) == (variant != Variant.GEOMETRY_ONLY)
