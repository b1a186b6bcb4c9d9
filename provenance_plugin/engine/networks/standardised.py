import torch
from torch import Tensor, nn


class Standardised(nn.Module):
    """A network that keeps the mean and spread of each of its inputs, as training measured them."""

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def standard(self, inputs: Tensor) -> Tensor:
        return (inputs - self.centre) / self.spread
