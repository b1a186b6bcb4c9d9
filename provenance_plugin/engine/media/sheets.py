"""What the readers of long files hand on: pages, frames and the pictures embedded in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from PIL import Image

from ..core.records import Credit, Locator, Size

SHEET_SIDE = 3600  # pixels; a picture on 2% of such a page still fills a preview
_PAGES_IN_A_BATCH = 8


@dataclass(frozen=True)
class Sheet:
    locator: Locator
    image: Image.Image  # upright, in L or RGB
    size: Size  # at the file's own resolution
    look_inside: bool = True  # it may hold pictures that its reader could not list


@dataclass(frozen=True)
class Cover:
    image: Image.Image
    size: Size
    credit: Credit
    bit_depth: int | None = None


Batch = tuple[Iterable[Sheet], float]  # and where to resume after it


def page_ranges(start: float, count: int) -> Iterator[range]:
    for first in range(int(start), count, _PAGES_IN_A_BATCH):
        yield range(first, min(first + _PAGES_IN_A_BATCH, count))
