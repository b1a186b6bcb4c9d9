"""Makes documents and videos to time the product on. Each folder also holds some of the photographs shown."""

import io
import random
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator
from PIL import ImageOps

from provenance_plugin.training.photos import load_photo
from tests.layouts import printed_page, words
from tests.long_files import typeset_pdf
from tests.pictures import saved

_HELD = 20  # of the photographs shown
_A4_AT_300_DPI = 2480, 3508
_FRAME, _RATE, _SHOT_SECONDS = (1280, 720), 30, 4
_FILMED_SECONDS = 60  # a longer video repeats these


def typeset(photos: Sequence[Path], pages: int, rng: Generator) -> Iterator[bytes]:
    """Each page has text and one photograph."""
    text = random.Random(0)
    yield typeset_pdf(
        ([words(text, 13) for _ in range(24)], [(path.read_bytes(), (60, 490, 380, 730))])
        for path in islice(cycle(photos), pages)
    )
    yield from (path.read_bytes() for path in photos[:_HELD])


def scanned(photos: Sequence[Path], pages: int, rng: Generator) -> Iterator[bytes]:
    """Each page is a colour JPEG at 300 dpi, with text and one photograph."""

    def scan(number: int, path: Path) -> bytes:
        return saved(printed_page([load_photo(path)], number)[0].resize(_A4_AT_300_DPI), quality=70)

    shown = enumerate(islice(cycle(photos), pages))
    yield typeset_pdf(([], [(scan(number, path), (0, 0, 600, 800))]) for number, path in shown)
    yield from (path.read_bytes() for path in photos[:_HELD])


def footage(photos: Sequence[Path], seconds: int, rng: Generator) -> Iterator[bytes]:
    """720p H.264 at 30 frames a second and 2.5 Mbit/s, which never stops panning over photographs."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as output:
        stream = output.add_stream("libx264", _RATE, {"preset": "veryfast"})
        codec = stream.codec_context
        (codec.width, codec.height), codec.bit_rate = _FRAME, 2_500_000
        packets = [packet for frame in _pans(photos) for packet in stream.encode(frame)] + stream.encode()
        for first in range(0, seconds * _RATE, len(packets)):
            for packet in packets:
                assert packet.pts is not None and packet.dts is not None
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.time_base = packet.pts + first, packet.dts + first, packet.time_base
                copy.stream, copy.is_keyframe = stream, packet.is_keyframe
                output.mux(copy)
    yield buffer.getvalue()
    yield from (path.read_bytes() for path in photos[:_HELD])


def _pans(photos: Sequence[Path]) -> Iterator[av.VideoFrame]:
    (width, height), steps = _FRAME, _RATE * _SHOT_SECONDS
    for path in photos[: _FILMED_SECONDS // _SHOT_SECONDS]:
        scene = np.asarray(ImageOps.fit(load_photo(path), (width + 3 * steps, height + steps)))
        for step in range(steps):
            view = scene[step : step + height, 3 * step : 3 * step + width]
            yield av.VideoFrame.from_ndarray(np.ascontiguousarray(view), "rgb24")
