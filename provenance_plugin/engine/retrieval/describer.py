"""Gives each picture the descriptor by which its neighbours are found."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import torch

from ..core.records import Picture
from ..media.read import Reduced
from ..networks.descriptor import DescriptorNetwork
from ..networks.mobilenet import fold_batch_norms
from ..networks.weights import Weights
from ..runtime.device import infer_rows


def vector_of(picture: Picture) -> np.ndarray:
    return np.frombuffer(picture.descriptor, np.float16).astype(np.float32)


class Describer:
    def __init__(self, weights: Weights, device: torch.device, threads: Executor) -> None:
        self._device, self._threads = device, threads
        self._network = DescriptorNetwork.load(weights)
        fold_batch_norms(self._network)
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def pictures(self, batch: Sequence[Reduced]) -> list[Picture]:
        descriptors = self.descriptors([item.pixels for item in batch])
        return [
            replace(item.picture, descriptor=vector) for item, vector in zip(batch, descriptors, strict=True)
        ]

    def descriptors(self, inputs: Sequence[np.ndarray]) -> list[bytes]:
        """A descriptor for each `descriptor_input`."""
        if not inputs:
            return []
        vectors = infer_rows(self._network, self._device, [[pixels] for pixels in inputs], self._threads)
        return [vector.tobytes() for vector in vectors.half().numpy()]
