"""How large a file may be. Both limits lie well above a 200-megapixel, 16-bit master scan."""

from ..core.errors import UnreadablePicture

MOST_PIXELS = 400_000_000
MOST_BYTES = 4 << 30


def check_length(length: int) -> None:
    if length == 0:
        raise UnreadablePicture("not an image: the file is empty")
    if length > MOST_BYTES:
        raise UnreadablePicture(f"too large: the file is over {MOST_BYTES >> 30} GiB")
