"""Reads the picture formats that can hold many pictures: animations, and TIFFs of several pages."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import BinaryIO

import numpy as np
from PIL import Image

from ..core.errors import UnreadablePicture
from ..core.records import Locator, Size
from .colour import Flattening
from .decode import decode
from .formats import open_picture, refusing_damage
from .keyframes import THUMBNAIL, Frame, keyframe_batches
from .limits import MOST_SECONDS
from .sheets import SHEET_SIDE, Batch, Sheet, page_ranges
from .tiff import TiffPage, pages_of

_SHORTEST_DELAY, _USUAL_DELAY = 20, 100  # milliseconds; browsers replace a shorter delay with the usual one


def tiff_batches(file: BinaryIO, start: float) -> Iterator[Batch]:
    pages = pages_of(file)

    def sheets(indices: range) -> Iterator[Sheet]:
        for index in indices:
            with suppress(UnreadablePicture):
                decoded = decode(TiffPage.of(file, pages[index]), SHEET_SIDE, in_srgb=False)
                yield Sheet(Locator(page=index + 1), decoded.image, decoded.size)

    for indices in page_ranges(start, len(pages)):
        yield sheets(indices), indices.stop


def animation_batches(file: BinaryIO, name: str, start: float) -> Iterator[Batch]:
    """Each frame is drawn over those before it, so even a resumed reading decodes from the first."""
    with refusing_damage(name):
        source = open_picture(file, name)
        source.load()
        duration = getattr(source, "n_frames", 1) * _delay(source)
    return keyframe_batches(_frames(source, name), start, duration)


def _frames(source: Image.Image, name: str) -> Iterator[Frame]:
    seconds = 0.0
    with suppress(UnreadablePicture):  # which is also how the end of the frames shows
        for index in count():
            with refusing_damage(name):
                source.seek(index)
                image = Flattening().apply(source).convert("RGB")

            def draw(image: Image.Image = image) -> tuple[Image.Image, Size]:
                return image, image.size

            yield Frame(seconds, np.asarray(image.resize(THUMBNAIL, Image.Resampling.BOX).convert("L")), draw)
            if (seconds := seconds + _delay(source)) > MOST_SECONDS:
                return


def _delay(source: Image.Image) -> float:
    delay = float(source.info.get("duration") or 0)
    return (delay if delay >= _SHORTEST_DELAY else _USUAL_DELAY) / 1000
