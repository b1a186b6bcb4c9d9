from copy import deepcopy

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from provenance_plugin.engine.networks.descriptor import DescriptorNetwork
from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.training.quick_trunk import freeze_depthwise, quick_to_train


def shipped_trunk():
    return DescriptorNetwork.load(Weights()).trunk.double()


def gradients(trunk, pixels):
    trunk(pixels)[-1].square().mean().backward()
    return {name: weight.grad for name, weight in trunk.named_parameters() if weight.requires_grad}


@given(kernel=st.sampled_from([3, 5]), stride=st.integers(1, 2), side=st.integers(1, 11))
def test_a_frozen_layer_passes_back_the_same_gradient(kernel, stride, side):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(4, 4, kernel, stride, kernel // 2, groups=4, bias=False)
    maps = torch.rand(2, 4, side, side + 1, requires_grad=True)
    expected = torch.autograd.grad(layer(maps).square().sum(), maps)
    freeze_depthwise(layer)
    torch.testing.assert_close(torch.autograd.grad(layer(maps).square().sum(), maps), expected)


@settings(max_examples=4)
@given(height=st.integers(33, 64), width=st.integers(33, 64))
def test_the_layers_that_learn_get_the_same_gradients(height, width):
    torch.manual_seed(0)
    trunk, pixels = shipped_trunk(), torch.randn(2, 3, height, width, dtype=torch.float64)
    expected = gradients(deepcopy(trunk), pixels)
    with quick_to_train(trunk):
        found = gradients(trunk, pixels)
    assert "blocks.2.0.conv_pw.weight" in found
    torch.testing.assert_close(found, {name: expected[name] for name in found})


def test_training_leaves_the_first_stages_and_the_depthwise_filters_as_they_were():
    trunk = shipped_trunk()
    before = deepcopy(trunk.state_dict())
    with quick_to_train(trunk):
        gradients(trunk.train(), torch.randn(2, 3, 64, 64, dtype=torch.float64))
        torch.optim.SGD(trunk.parameters(), 0.1).step()
    after = trunk.state_dict()
    assert after.keys() == before.keys()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert {name.split(".")[1] for name in changed} == set("23456")
    assert not any("conv_dw" in name for name in changed)
