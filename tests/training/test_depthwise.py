import torch
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.training.depthwise import freeze_depthwise


@given(kernel=st.sampled_from([3, 5]), stride=st.integers(1, 2), side=st.integers(1, 11))
def test_a_frozen_layer_passes_back_the_same_gradient(kernel, stride, side):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(4, 4, kernel, stride, kernel // 2, groups=4, bias=False)
    maps = torch.rand(2, 4, side, side + 1, requires_grad=True)
    expected = torch.autograd.grad(layer(maps).square().sum(), maps)
    freeze_depthwise(layer)
    torch.testing.assert_close(torch.autograd.grad(layer(maps).square().sum(), maps), expected)
