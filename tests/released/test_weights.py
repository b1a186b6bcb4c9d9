"""Weights that users trained with format version 1 still load."""

import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from provenance_plugin.engine.core.errors import MissingWeights
from provenance_plugin.engine.core.records import TrunkName, Variant
from provenance_plugin.engine.networks.descriptor import DescriptorNetwork
from provenance_plugin.engine.networks.stccnn import STCCNN
from provenance_plugin.engine.networks.weights import SHIPPED, Weights


@pytest.fixture
def folder(tmp_path):
    """Its descriptor is a projection alone."""
    folder = shutil.copytree(SHIPPED, tmp_path / "weights")
    tensors = load_file(folder / "descriptor.safetensors")
    projection = {name: tensor for name, tensor in tensors.items() if not name.startswith("trunk.")}
    save_file(projection, folder / "descriptor.safetensors")
    return folder


def test_a_projection_alone_gets_the_hubs_trunk(folder):
    stem = DescriptorNetwork.load(Weights(folder)).trunk.conv_stem.weight
    assert stem.equal(load_file(Weights().trunk())["conv_stem.weight"])


def test_that_trunk_is_missed_by_name(folder, tmp_path):
    with pytest.raises(MissingWeights, match="trunk weights are missing"):
        DescriptorNetwork.load(Weights(folder, trunk_folder=tmp_path))


def test_a_verifier_that_read_the_similarity_takes_it_for_average(tmp_path):
    torch.manual_seed(0)
    old = STCCNN(TrunkName.COMPACT, Variant.GEOMETRY_ONLY)
    old.geometry[0], old.geometry[1] = torch.nn.BatchNorm1d(25), torch.nn.Linear(25, 64)
    for tensor in (old.geometry[0].bias.data, old.geometry[0].running_mean):
        tensor.normal_()
    save_file(old.eval().state_dict(), tmp_path / "old", {"architecture": "compact geometry-only"})
    geometry = torch.rand(3, 25)
    geometry[:, 4] = old.geometry[0].running_mean[4]
    without = torch.cat([geometry[:, :4], geometry[:, 5:]], 1)
    torch.testing.assert_close(STCCNN.load(tmp_path / "old")(None, None, without), old(None, None, geometry))
