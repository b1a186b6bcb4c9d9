"""Makes folders to time the product on."""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from provenance_plugin.training import edits
from provenance_plugin.training.photos import load_photo
from provenance_plugin.training.recipes import EVERYDAY, apply_recipe, disguise
from provenance_plugin.training.saving import reopen, save_jpeg

_CELL = (500, 375)
_CELLS = 8  # a side: 12 megapixels


def copies(photos: list[Path], count: int, rng: Generator) -> list[bytes]:
    """Half of the files are in a pair: a photograph and a disguised copy of it."""
    originals = photos[: count - count // 4]
    disguised = (
        disguise(load_photo(path), rng, load_photo(photos[-1 - at]))
        for at, path in enumerate(originals[: count // 4])
    )
    return [path.read_bytes() for path in originals] + [save_jpeg(image, rng, 75) for image in disguised]


def camera(photos: list[Path], count: int, rng: Generator) -> list[bytes]:
    """Distinct 12-megapixel mosaics, at a camera's file size."""
    files = []
    for _ in range(count):
        mosaic = Image.new("RGB", (_CELL[0] * _CELLS, _CELL[1] * _CELLS))
        for cell, index in enumerate(rng.permutation(len(photos))[: _CELLS**2]):
            corner = cell % _CELLS * _CELL[0], cell // _CELLS * _CELL[1]
            mosaic.paste(ImageOps.fit(load_photo(photos[index]), _CELL), corner)
        files.append(save_jpeg(mosaic, rng, 92))
    return files


def family(photos: list[Path], count: int, rng: Generator) -> list[bytes]:
    """Versions of one photograph, each made from a random earlier one."""
    recipe = {
        edit: weight for edit, weight in EVERYDAY.items() if edit not in (edits.hard_crop, edits.thumbnail)
    }
    files = [photos[0].read_bytes()]
    while len(files) < count:
        # Early files are copied most, as in life; it also keeps the depth plausible.
        parent = reopen(files[int(len(files) * rng.random() ** 3)])
        files.append(save_jpeg(apply_recipe(parent, rng, recipe, 1).image, rng, int(rng.integers(70, 96))))
    return files


def main() -> None:
    kinds = {kind.__name__: kind for kind in (copies, camera, family)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("count", type=int)
    parser.add_argument("photos", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    photos = sorted(options.photos.rglob("*.jpg"))
    options.out.mkdir(parents=True)
    shuffled = [photos[index] for index in rng.permutation(len(photos))]
    for number, file in enumerate(kinds[options.kind](shuffled, options.count, rng)):
        (options.out / f"{number:05}.jpg").write_bytes(file)


if __name__ == "__main__":
    main()
