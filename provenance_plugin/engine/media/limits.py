"""How large a file may be. The limits lie above a 200-megapixel master, a thick book and a long film."""

import math

from ..core.errors import UnreadablePicture
from ..core.records import Size

MOST_PIXELS = 400_000_000
MOST_EMBEDDED_PIXELS = 200_000_000  # of one picture in a PDF, which is decoded in one piece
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
        raise UnreadablePicture("not an image: the file is empty")
    if length > limit:
        raise UnreadablePicture(f"too large: the file is over {limit >> 30} GiB")


def check_compression(size: Size, bytes_per_pixel: int, length: int) -> None:
    if math.prod(size) * bytes_per_pixel > max(_HARMLESS_MEMORY, _MOST_MEMORY_PER_BYTE * length):
        raise UnreadablePicture(
            f"too large: {size[0]} by {size[1]} pixels in only {length:,} bytes "
            "is a decompression bomb, or a blank"
        )


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise UnreadablePicture(f"too long: the document has over {MOST_PAGES:,} pages")


def check_duration(seconds: float) -> None:
    if seconds > MOST_SECONDS:
        raise UnreadablePicture(f"too long: the video runs for over {MOST_SECONDS // 3600} hours")


def check_frame(size: Size) -> None:
    if math.prod(size) > MOST_FRAME_PIXELS:
        raise UnreadablePicture(
            f"too large: frames of {size[0]} by {size[1]} pixels "
            f"are over {MOST_FRAME_PIXELS // 10**6} megapixels"
        )
