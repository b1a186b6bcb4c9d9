"""How large a file may be. The limits lie above a 200-megapixel master, a thick book and a long film."""

import math

from ..core.errors import UnreadablePicture
from ..core.reasons import Reason
from ..core.records import Size

MOST_PIXELS = 400_000_000
MOST_FRAME_PIXELS = 40_000_000  # 8K video has 35 million
MOST_PAGES = 5000
MOST_SECONDS = 6 * 3600
MOST_BYTES = 4 << 30
MOST_VIDEO_BYTES = 64 << 30

# A few dozen bytes can declare a picture that takes gigabytes. Even a scan of an empty sheet has more data.
_HARMLESS_MEMORY = 250_000_000
_MOST_MEMORY_PER_BYTE = 1000


def check_length(length: int, limit: int = MOST_VIDEO_BYTES) -> None:
    if length == 0:
        raise UnreadablePicture(Reason.EMPTY)
    if length > limit:
        raise UnreadablePicture(Reason.TOO_MANY_BYTES.format(limit=limit >> 30))


def check_compression(size: Size, bytes_per_pixel: int, length: int) -> None:
    if math.prod(size) * bytes_per_pixel > max(_HARMLESS_MEMORY, _MOST_MEMORY_PER_BYTE * length):
        raise UnreadablePicture(
            Reason.DECOMPRESSION_BOMB.format(width=size[0], height=size[1], length=f"{length:,}")
        )


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise UnreadablePicture(Reason.TOO_MANY_PAGES.format(limit=f"{MOST_PAGES:,}"))


def check_duration(seconds: float) -> None:
    if seconds > MOST_SECONDS:
        raise UnreadablePicture(Reason.TOO_MANY_HOURS.format(limit=MOST_SECONDS // 3600))


def check_frame(size: Size) -> None:
    if math.prod(size) > MOST_FRAME_PIXELS:
        raise UnreadablePicture(
            Reason.FRAMES_TOO_LARGE.format(width=size[0], height=size[1], limit=MOST_FRAME_PIXELS // 10**6)
        )
