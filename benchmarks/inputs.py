"""Makes files to time the product on."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from provenance_plugin.training import edits
from provenance_plugin.training.encoders import encode, reopen, save_jpeg
from provenance_plugin.training.photos import load_photo
from provenance_plugin.training.recipes import EVERYDAY, Recipe, apply_recipe, disguise

Maker = Callable[[Sequence[Path], int, Generator], Iterator[bytes]]
ARCHIVE_RUN = 40
_CELL = (500, 375)
_LIGHT_EDITS = {
    edit: weight for edit, weight in EVERYDAY.items() if edit not in (edits.hard_crop, edits.thumbnail)
}
_QUICK_EDITS: Recipe = dict.fromkeys(
    [edits.crop, edits.downscale, edits.mirror, edits.tone, edits.caption], 1.0
)


def shuffled_photos(folder: Path) -> list[Path]:
    photos = sorted(folder.rglob("*.jpg"))
    return [photos[index] for index in np.random.default_rng(0).permutation(len(photos))]


def folder_of(make: Maker, count: int, photos: Sequence[Path], work: Path) -> Path:
    """Made once, and kept under `work`. A file's name is its number."""
    folder = work / f"{make.__name__}-{count}"
    if not folder.exists():
        unfinished = work / "unfinished" / folder.name
        unfinished.mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(make(photos, count, np.random.default_rng(0))):
            (unfinished / f"{number:05}.{'tif' if file.startswith(b'II') else 'jpg'}").write_bytes(file)
        unfinished.rename(folder)
    return folder


def copies(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """Half of the files are in a pair: a photograph and a disguised copy of it."""
    yield from (path.read_bytes() for path in photos[: count - count // 4])
    for at, path in enumerate(photos[: count // 4]):
        yield save_jpeg(disguise(load_photo(path), rng, load_photo(photos[-1 - at])), rng, 75)


def _quarter(photos: Sequence[Path], number: int) -> Image.Image:
    photo, corner = load_photo(photos[number % len(photos)]), number // len(photos)
    left, top = corner % 2 * photo.width // 2, corner // 2 * photo.height // 2
    return photo.resize(photo.size, box=(left, top, left + photo.width // 2, top + photo.height // 2))


def archive(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """Enlarged quarters of the photographs. Each `ARCHIVE_RUN` end with one and its disguised copy."""
    for number in range(count - count // ARCHIVE_RUN):
        yield (file := save_jpeg(_quarter(photos, number), rng, 85))
        if (number + 1) % (ARCHIVE_RUN - 1) == 0:
            backdrop = Image.new("RGB", (1, 1), edits.any_colour(rng))
            yield save_jpeg(disguise(reopen(file), rng, backdrop), rng, 75)


def quarters(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """As `copies`, from enlarged quarters of the photographs, of which there are enough for 10,000 files."""
    for number in range(count - count // 4):
        quarter = _quarter(photos, number)
        yield save_jpeg(quarter, rng, 85)
        if number % 3 == 0:
            yield save_jpeg(apply_recipe(quarter, rng, EVERYDAY, 2).image, rng, 75)


def _mosaic(photos: Sequence[Path], cells: int, rng: Generator) -> Image.Image:
    mosaic = Image.new("RGB", (_CELL[0] * cells, _CELL[1] * cells))
    for cell, index in enumerate(rng.permutation(len(photos))[: cells**2]):
        corner = cell % cells * _CELL[0], cell // cells * _CELL[1]
        mosaic.paste(ImageOps.fit(load_photo(photos[index]), _CELL), corner)
    return mosaic


def camera(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """Photographs enlarged to 12 megapixels, with enough grain for a camera's file size."""
    grain = rng.normal(0, 3.5, (3000, 4000, 1)).repeat(3, 2).round().astype(np.int16)
    for path in photos[:count]:
        small = np.asarray(ImageOps.fit(load_photo(path), _CELL))
        large = cv2.resize(small, (4000, 3000), interpolation=cv2.INTER_CUBIC)
        noisy = cv2.add(large, np.roll(grain, int(rng.integers(3000)), 0), dtype=cv2.CV_8U)
        yield encode(Image.fromarray(noisy), "JPEG", quality=92)


def camera_families(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """Fifteen files for each 12-megapixel mosaic: itself, nine edits, and five more of nearly its size."""
    for master in [save_jpeg(_mosaic(photos, 8, rng), rng, 92) for _ in range(count // 15)]:
        files = [master]
        for _ in range(9):
            parent = reopen(files[rng.integers(len(files))])
            files.append(save_jpeg(apply_recipe(parent, rng, _QUICK_EDITS, 1).image, rng, 88))
        yield from files
        for trim in range(3, 18, 3):
            yield save_jpeg(reopen(master).crop((trim, trim, 3999, 2999)), rng, 90)


def master(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """A 204-megapixel scan as a compressed TIFF, an edit of nearly that size, and a web copy."""
    scan = _mosaic(photos, 33, rng)
    yield encode(scan, "TIFF", compression="tiff_lzw")
    yield encode(
        scan.transform((16_000, 12_000), Image.Transform.EXTENT, (101, 53, 16_101, 12_053)),
        "JPEG",
        quality=90,
    )
    yield encode(scan.reduce(8), "JPEG", quality=85)


def family_parents(count: int) -> list[int]:
    """From the second file on. Early files are copied most, as in life; it also keeps the depth plausible."""
    return [
        int(files * chance**3) for files, chance in enumerate(np.random.default_rng(1).random(count - 1), 1)
    ]


def family(photos: Sequence[Path], count: int, rng: Generator) -> Iterator[bytes]:
    """Versions of one photograph."""
    files = [photos[0].read_bytes()]
    for parent in family_parents(count):
        edited = apply_recipe(reopen(files[parent]), rng, _LIGHT_EDITS, 1).image
        files.append(save_jpeg(edited, rng, int(rng.integers(70, 96))))
    return iter(files)
