"""The first stage: from a file's bytes to its preview and descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

import cv2
import numpy as np
import torch
from PIL import Image

from .decoding import Decoded, decode
from .hardware import best_device, infer
from .metadata import read_metadata
from .networks.descriptor import Projection, descriptor_input, pool
from .networks.mobilenet import MobileNet
from .networks.weights import Weights, load_into
from .preview import PREVIEW_SIDE
from .records import Digest, Picture

_STANDARD_TABLE_SUM = 3688  # of the luminance table in the JPEG standard, which libjpeg calls quality 50


@dataclass(frozen=True)
class Reduced:
    """A decoded file that is waiting for its batch to go through the network."""

    picture: Picture  # with no descriptor yet
    pixels: np.ndarray


def reduce(file: BinaryIO, digest: Digest) -> Reduced:
    decoded = decode(file, reduce_to=PREVIEW_SIDE)
    assert decoded.source
    preview, metadata = _encode_preview(decoded.image), read_metadata(file, decoded.source)
    return Reduced(
        Picture(digest, decoded.size, _encoding_in_words(decoded), preview, b"", *metadata),
        descriptor_input(decoded.image),
    )


def _encode_preview(image: Image.Image) -> bytes:
    """By OpenCV, which lets other threads run meanwhile, and copies none of the file's metadata."""
    quality = 90 if max(image.size) > 128 else 100  # a thumbnail has no detail to spare
    pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _encoding_in_words(decoded: Decoded) -> str:
    if decoded.quantisation is None:
        return decoded.format
    percent = 100 * float(decoded.quantisation.sum()) / _STANDARD_TABLE_SUM
    quality = 100 - percent / 2 if percent <= 100 else 5000 / percent
    return f"{decoded.format} at quality {round(quality)}"


def vector_of(picture: Picture) -> np.ndarray:
    return np.frombuffer(picture.descriptor, np.float16).astype(np.float32)


class Describer:
    def __init__(self, weights: Weights) -> None:
        self._device = best_device()
        self._projection = Projection()
        load_into(self._projection, weights.trained("descriptor"))
        self._projection.to(self._device)
        self._trunk = MobileNet.pretrained(weights.trunk())
        self._trunk.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def pictures(self, batch: Sequence[Reduced]) -> list[Picture]:
        descriptors = self.descriptors([item.pixels for item in batch])
        return [
            replace(item.picture, descriptor=vector) for item, vector in zip(batch, descriptors, strict=True)
        ]

    def descriptors(self, inputs: Sequence[np.ndarray]) -> list[bytes]:
        """A descriptor for each `descriptor_input`."""
        if not inputs:
            return []
        vectors = infer(
            lambda pixels: self._projection(pool(self._trunk, pixels)), self._device, np.stack(inputs)
        )
        return [vector.tobytes() for vector in vectors.half().numpy()]
