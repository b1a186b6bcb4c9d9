"""Reads files again at their own resolution, and remembers the most recent."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from cachetools import LRUCache, cached

from ..core.errors import FileChanged
from ..core.library import PictureFile
from ..core.records import WHOLE, Digest
from ..evidence.pair import FullPicture
from ..media.decode import LARGE_PIXELS, decode
from ..media.files import digest_of
from ..media.samples import holds_over_8_bits, same_samples

_KEPT_PIXELS = 100_000_000  # about 400 MB
_OVERHEAD_PIXELS = 400_000  # A small picture is soon read again, so it is not worth keeping hundreds.


def can_be_read_in_full(file: PictureFile) -> bool:
    return file.open is not None and file.picture.locator == WHOLE


class FullPictures:
    def __init__(self) -> None:
        self._cache: LRUCache[Digest, FullPicture] = LRUCache(_KEPT_PIXELS, _pixels_in_memory)
        # The condition makes a second thread wait for a result that the first is already computing.
        self.read = cached(self._cache, _digest, condition=threading.Condition())(_read_in_full)

    def have_same_pixels(self, a: PictureFile, b: PictureFile) -> bool:
        ours, theirs = self.read(a), self.read(b)
        if ours.pixel_digest != theirs.pixel_digest or ours.decoded.whole != theirs.decoded.whole:
            return False
        if ours.decoded.whole:
            return True
        with _unchanged(a) as first, _unchanged(b) as second:
            return same_samples(first, second)

    def forget(self, digest: Digest) -> None:
        self._cache.pop(digest, None)


def _digest(file: PictureFile) -> Digest:
    return file.picture.digest


def _pixels_in_memory(full: FullPicture) -> int:
    """A large picture is mapped from disk, and counts for a fifth of the cache so that few stay open."""
    pixels = math.prod(full.decoded.size)
    return _OVERHEAD_PIXELS + (pixels if pixels <= LARGE_PIXELS else _KEPT_PIXELS // 5)


def _read_in_full(file: PictureFile) -> FullPicture:
    with _unchanged(file) as stream:
        decoded = decode(stream)
        return FullPicture.of(
            decoded, file.picture.preview, decoded.bit_depth > 8 and holds_over_8_bits(stream)
        )


@contextmanager
def _unchanged(file: PictureFile) -> Iterator[BinaryIO]:
    """Opens it, or raises `FileChanged` if it no longer has the bytes that were described."""
    assert file.open
    try:
        with file.open() as stream:
            if digest_of(stream) != _digest(file):
                raise FileChanged(_digest(file))
            yield stream
    except FileNotFoundError as error:
        raise FileChanged(_digest(file)) from error
