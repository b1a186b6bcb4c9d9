"""Works through a very large picture a band at a time, so that memory never holds it twice."""

import mmap
import tempfile
from collections.abc import Iterator
from typing import IO

from PIL import Image

from .colour import Flattening

_ROWS = 256
_SAMPLE = (1024, 1024)
_Turn = Image.Transpose
_QUARTER_TURNS = (_Turn.ROTATE_90, _Turn.ROTATE_270, _Turn.TRANSPOSE, _Turn.TRANSVERSE)
_FAR_SIDE_FIRST = (_Turn.ROTATE_180, _Turn.FLIP_TOP_BOTTOM, _Turn.ROTATE_90, _Turn.TRANSVERSE)


def bands_of(image: Image.Image, rows: int = _ROWS, turn: _Turn | None = None) -> Iterator[Image.Image]:
    """From top to bottom of the picture as it would be after `turn`."""
    sideways = turn in _QUARTER_TURNS
    length = image.width if sideways else image.height
    for start in range(0, length, rows):
        stop = min(start + rows, length)
        if turn in _FAR_SIDE_FIRST:
            start, stop = length - stop, length - start
        band = image.crop((start, 0, stop, image.height) if sideways else (0, start, image.width, stop))
        yield band if turn is None else band.transpose(turn)


def _flat_bands(source: Image.Image, rows: int = _ROWS, turn: _Turn | None = None) -> Iterator[Image.Image]:
    flattening = Flattening.suiting(source.resize(_SAMPLE, Image.Resampling.NEAREST))
    return map(flattening.apply, bands_of(source, rows, turn))


def reduced(source: Image.Image, factor: int) -> Image.Image:
    bands = [band.reduce(factor) for band in _flat_bands(source, _ROWS // factor * factor or factor)]
    size = bands[0].width, sum(band.height for band in bands)
    return Image.frombytes(bands[0].mode, size, b"".join(band.tobytes() for band in bands))


def kept_on_disk(source: Image.Image, turn: _Turn | None) -> Image.Image:
    """In mode RGBX, the only colour mode that Pillow can map. Lineage reads just a few tiles of it."""
    try:
        with tempfile.TemporaryFile() as file:
            _write_pixels(source, turn, file)
            file.flush()
            pixels = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:  # the temporary folder is full, so memory has to hold the picture twice after all
        pixels = mmap.mmap(-1, 4 * source.width * source.height)
        _write_pixels(source, turn, pixels)
    size = source.size[::-1] if turn in _QUARTER_TURNS else source.size
    return Image.frombuffer("RGBX", size, pixels, "raw", "RGBX", 0, 1)  # type: ignore[arg-type]


def _write_pixels(source: Image.Image, turn: _Turn | None, target: IO[bytes] | mmap.mmap) -> None:
    for band in _flat_bands(source, turn=turn):
        target.write(band.convert("RGB").tobytes("raw", "RGBX"))
