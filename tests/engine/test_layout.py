"""Finding the photographs on a sheet, and the order of matches between long files."""

import io
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from provenance_plugin.engine.core.records import Encoding, FileInfo, Locator, Picture, Verdict
from provenance_plugin.engine.core.windows import windows_of
from provenance_plugin.engine.lineage.sequences import _longest_in_order, copy_verdict
from provenance_plugin.engine.media.read import read
from tests import layouts
from tests.pictures import photo, saved

NAMES = ("coffee", "chelsea", "astronaut", "rocket", "immunohistochemistry", "coins")
PHOTOS = [photo(name) for name in NAMES]


def regions_of(image):
    return [item.picture for item in read(io.BytesIO(saved(image, quality=85)), "").pictures[1:]]


def overlap(one, other):
    common = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(min=0))
    return common / max(np.prod(np.subtract(box[2:], box[:2])) for box in (one, other))


@pytest.mark.parametrize(
    "make",
    [
        lambda: layouts.printed_page(PHOTOS[:4]),
        lambda: layouts.printed_page(PHOTOS[:3], paper="#181818", ink="#ddd"),
        lambda: layouts.slide(PHOTOS[:2]),
        lambda: layouts.contact_sheet(PHOTOS * 5, paper="white"),
        lambda: layouts.album_leaf(PHOTOS),
        lambda: layouts.collage(PHOTOS[:4]),
        lambda: layouts.collage(PHOTOS, columns=3, gutter=4, paper="black"),
    ],
    ids=["page", "dark page", "slide", "contact sheet", "album leaf", "collage", "collage with gutters"],
)
def test_every_photograph_on_a_sheet_is_a_region(make):
    sheet, boxes = make()
    found = [part.locator.region for part in regions_of(sheet)]
    assert all(
        max(overlap(box, region) for region in found) > 0.7 for box in np.divide(boxes, sheet.size * 2)
    )
    assert len(found) <= 2 * len(boxes)


def test_a_small_region_comes_from_the_files_own_resolution():
    page = layouts.text_page(0).resize((2400, 3400))
    page.paste(ImageOps.expand(PHOTOS[1], 20, "white"), (900, 1500))  # under 2% of the page
    (part,) = regions_of(page)
    assert part.size == pytest.approx(PHOTOS[1].size, abs=15)
    assert Image.open(io.BytesIO(part.preview)).size == pytest.approx(part.size, abs=2)


@pytest.mark.parametrize("name", [*NAMES, "camera", "moon", "grass", "retina", "hubble_deep_field", "page"])
def test_an_ordinary_picture_has_no_parts(name):
    assert regions_of(photo(name)) == []


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (700, 17), (330, 81), (5000, 49)])
def test_a_sheet_of_any_shape_is_read(size):
    assert len(regions_of(PHOTOS[0].resize(size))) == len(windows_of(size))


@given(st.integers(48, 2000), st.floats(3, 400))
def test_windows_cover_a_strip_and_overlap(width, length):
    windows = windows_of((width, int(np.ceil(width * length))))
    assert (windows[0][1], windows[-1][3]) == (0, 1)
    assert all(first[1] < second[1] < first[3] for first, second in pairwise(windows))


@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=7))
def test_the_longest_ordered_chain_is_found(pairs):
    def is_ordered(chain):
        rising = all(one[0] < other[0] and one[1] <= other[1] for one, other in pairwise(chain))
        return rising and all(one[1] < other[1] for one, other in zip(chain, chain[2:], strict=False))

    chains = (chain for size in range(1, 6) for chain in combinations(sorted(pairs), size))
    assert len(_longest_in_order(pairs)) == max(len(chain) for chain in chains if is_ordered(chain))


@pytest.mark.parametrize("unit", ["page", "seconds"])
@pytest.mark.parametrize(
    ("ours", "theirs", "are_copies"),
    [
        ("abcdef", "abcdef", True),
        ("abcdefghij", "def", True),
        ("abcdef", "TabcdefE", True),
        ("a", "a", True),
        ("Ta", "Tb", False),
        ("TaE", "TbE", False),
        ("T", "Tabc", False),
        ("abcdef", "fedcba", False),
        ("abcdef", "abcxyz", False),
    ],
)
def test_copies_have_most_sheets_in_common_and_in_order(unit, ours, theirs, are_copies):
    def sheets(digest, letters):
        info = FileInfo(digest * 64, 1, Encoding("PDF"))
        return [Picture(info, (9, 9), b"", b"", Locator(**{unit: 1 + at})) for at in range(len(letters))]

    one, other = sheets("0", ours), sheets("1", theirs)
    verdicts = [
        Verdict(one[a].digest, other[b].digest, 0.99, 0)
        for a, b in product(range(len(ours)), range(len(theirs)))
        if ours[a] == theirs[b]
    ]
    assert bool(copy_verdict(one, other, verdicts)) == bool(copy_verdict(other, one, verdicts)) == are_copies
