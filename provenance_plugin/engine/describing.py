"""The first stage: from a file's bytes to its preview and descriptor."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import torch

from .decoding import Decoded, check_length, decode
from .hardware import best_device
from .metadata import read_declaration
from .networks.descriptor import Projection, descriptor_input, pool
from .networks.mobilenet import MobileNet
from .networks.weights import Weights, load_into
from .preview import PREVIEW_SIDE, encode_preview
from .records import Declaration, Digest, Picture, Size

_STANDARD_TABLE_SUM = 3688  # of the luminance table in the JPEG standard, which libjpeg calls quality 50


@dataclass(frozen=True)
class Reduced:
    """A decoded file that is waiting for its batch to go through the network."""

    digest: Digest
    size: Size
    encoding: str
    preview: bytes
    pixels: np.ndarray
    declaration: Declaration


def digest_of(file: BinaryIO) -> Digest:
    check_length(file.seek(0, 2))
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):  # `hashlib.file_digest` needs more than every storage's files offer
        digest.update(chunk)
    return digest.hexdigest()


def reduce(file: BinaryIO, digest: Digest) -> Reduced:
    decoded = decode(file, reduce_to=PREVIEW_SIDE)
    preview, pixels = encode_preview(decoded.image), descriptor_input(decoded.image)
    declaration = read_declaration(file, decoded)
    return Reduced(digest, decoded.size, _encoding_in_words(decoded), preview, pixels, declaration)


def _encoding_in_words(decoded: Decoded) -> str:
    name = {"WEBP": "WebP", "JPEG2000": "JPEG 2000"}.get(decoded.format, decoded.format)
    if decoded.quantisation is None:
        return name
    percent = 100 * float(decoded.quantisation.sum()) / _STANDARD_TABLE_SUM
    quality = 100 - percent / 2 if percent <= 100 else 5000 / percent
    return f"{name} at quality {round(quality)}"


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

    @torch.inference_mode()
    def describe(self, batch: Sequence[Reduced]) -> list[Picture]:
        if not batch:
            return []
        pixels = torch.from_numpy(np.stack([item.pixels for item in batch])).to(self._device)
        vectors = self._projection(pool(self._trunk, pixels)).half().cpu().numpy()
        return [
            Picture(item.digest, item.size, item.encoding, item.preview, vector.tobytes(), item.declaration)
            for item, vector in zip(batch, vectors, strict=True)
        ]
