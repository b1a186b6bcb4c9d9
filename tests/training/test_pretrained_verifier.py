import torch

from provenance_plugin.engine.core.records import TrunkName, Variant
from provenance_plugin.engine.networks.stccnn import STCCNN
from provenance_plugin.training.verifier import freeze_early_stages, start_by_subtracting


def test_the_fusions_start_blind_to_what_both_streams_share():
    network = STCCNN(TrunkName.RESNET34, Variant.FULL)
    start_by_subtracting(network)
    for fusion, width in zip([*network.cross_stages, network.fuse], network.widths, strict=True):
        convolution = fusion[0][0]
        ours, theirs = torch.rand(2, 1, width, 3, 3)
        crossed = torch.zeros(1, convolution.in_channels - 2 * width, 3, 3)
        fused = convolution(torch.cat([ours, theirs, crossed], 1))
        assert torch.allclose(fused[:, :width], ours - theirs, atol=1e-6)


def test_freezing_leaves_the_late_stages_of_each_stream_to_learn():
    network = STCCNN(TrunkName.COMPACT, Variant.FULL)
    freeze_early_stages(network)
    for stages in (network.image_stages, network.cross_stages, network.transformers):
        assert [next(stage.parameters()).requires_grad for stage in stages[:3]] == [False, False, True]
