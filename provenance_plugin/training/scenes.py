"""Small sets of pictures whose relations are known, for the verifier to learn from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator
from PIL import Image, ImageOps

from . import edits, templates
from .captures import another_shot, infrared
from .chance import pick
from .encoders import reopen, save_copy, save_lossless, save_original
from .photos import Group, Photos, load_photo, site_of
from .recipes import EVERYDAY, TABLE_GEOMETRIC, TABLE_PHOTOMETRIC, Recipe, apply_recipe, disguise
from .tables import Label
from .trees import paper_sized

_IN_FRAME: Recipe = dict.fromkeys([edits.tone, edits.gamma, edits.downscale, edits.sharpen, edits.blur], 1)


@dataclass(frozen=True)
class Scene:
    captures: list[list[bytes]]  # the files in one list are derivatives of each other
    between: Label = Label.UNRELATED  # how files in different lists relate


@dataclass(frozen=True)
class SceneMaker:
    photos: Photos
    lookalikes: dict[Path, Group]  # the unrelated photographs that look most like each

    def any_kind(self, rng: Generator) -> Callable[[Generator], Scene]:
        chances = {
            self.disguised: 24,
            self.tiny: 9,
            self.resembling: 18,
            self.templated: 26,
            self.burst: 6,
            self.simulated_infrared: 3,
            self.same_scene: 10 * bool(self.photos.same_scene),
            self.other_sitters: 7 * (len(self.photos.same_scene) > 1),
            self.same_subject: 4 * bool(self.photos.same_subject),
            self.cross_band: 3 * bool(self.photos.cross_band),
            self.other_bands: 2 * (len(set(map(site_of, self.photos.cross_band))) > 1),
        }
        return pick(rng, list(chances), list(chances.values()))

    def disguised(self, rng: Generator) -> Scene:
        original = self._any_photo(rng)
        copies = [save_copy(disguise(original, rng, self._any_photo(rng)), rng, worst=25) for _ in range(3)]
        return Scene([[save_original(original, rng), *copies]])

    def tiny(self, rng: Generator) -> Scene:
        recipe = pick(rng, [TABLE_PHOTOMETRIC, TABLE_GEOMETRIC], [3, 2])
        paths = self._lookalikes(rng, 2)
        if self.photos.same_scene and rng.random() < 0.25:
            paths = self._different_scenes(rng, 2)
        zoom, captures = rng.uniform(0, 0.27), []
        for path in paths:
            versions = [paper_sized(load_photo(path), rng, zoom)]
            for _ in range(2):
                versions.append(apply_recipe(versions[-1], rng, recipe, int(rng.integers(1, 3))).image)
            captures.append([save_lossless(version, rng) for version in versions])
        return Scene(captures)

    def resembling(self, rng: Generator) -> Scene:
        paths = self._lookalikes(rng, 5)
        if rng.random() < 0.35:
            mount = templates.vignetted(rng, load_photo(paths[0]))
            return Scene([_versions(mount(load_photo(path)), rng, 1) for path in paths])
        return Scene([_versions(load_photo(path), rng, 1) for path in paths])

    def templated(self, rng: Generator) -> Scene:
        kinds = [
            templates.watermarked,
            templates.credited,
            templates.framed,
            templates.page,
            templates.glyph,
            templates.blank_frame,
        ]
        kind = pick(rng, kinds, [4, 8, 7, 4, 2, 0.5])
        fill = kind(rng, self._any_photo(rng))
        paths = (
            self._lookalikes(rng, 3) if rng.random() < 0.5 else [pick(rng, self.photos.all) for _ in range(3)]
        )
        if (
            self.photos.same_scene and rng.random() < 0.12
        ):  # on a plain backdrop, a caption has most of the detail
            paths = self._different_scenes(rng, 3)
        first, *others = (fill(load_photo(path)) for path in dict.fromkeys(paths))
        copies = 1 if kind is templates.blank_frame else 2
        return Scene([_versions(first, rng, copies), *(_versions(other, rng, 1) for other in others)])

    def burst(self, rng: Generator) -> Scene:
        photo = self._any_photo(rng)
        shots = edits.grain(photo, rng, most=4), another_shot(photo, rng)
        return Scene([_versions(shot, rng, 2) for shot in shots], Label.SAME_SCENE)

    def simulated_infrared(self, rng: Generator) -> Scene:
        photo = self._any_photo(rng)
        bands = photo, infrared(photo, rng), infrared(photo, rng)
        return Scene([_versions(band, rng, 1, _IN_FRAME) for band in bands], Label.SAME_SCENE)

    def same_scene(self, rng: Generator) -> Scene:
        shots = _some(pick(rng, self.photos.same_scene), rng, 2)
        return Scene([_versions(load_photo(path), rng, 3) for path in shots], Label.SAME_SCENE)

    def other_sitters(self, rng: Generator) -> Scene:
        """One studio's scenes are as alike as unrelated pictures get."""
        sitters = [load_photo(path) for path in self._different_scenes(rng, 5)]
        if rng.random() < 0.3:
            sitters = list(map(templates.vignetted(rng, sitters[0]), sitters))
        return Scene([_versions(sitter, rng, 1) for sitter in sitters])

    def same_subject(self, rng: Generator) -> Scene:
        shots = _some(pick(rng, self.photos.same_subject), rng, 4)
        return Scene([_versions(load_photo(path), rng, 1) for path in shots], Label.NOT_DERIVATIVE)

    def cross_band(self, rng: Generator) -> Scene:
        return Scene(_in_one_frame(pick(rng, self.photos.cross_band), rng), Label.SAME_SCENE)

    def other_bands(self, rng: Generator) -> Scene:
        """One site in one band, and another site in another."""
        first = pick(rng, self.photos.cross_band)
        second = pick(rng, [group for group in self.photos.cross_band if site_of(group) != site_of(first)])
        return Scene(_in_one_frame((first[0], second[-1]), rng))

    def _any_photo(self, rng: Generator) -> Image.Image:
        return load_photo(pick(rng, self.photos.all))

    def _lookalikes(self, rng: Generator, count: int) -> list[Path]:
        path = pick(rng, self.photos.all)
        return [path, *_some(self.lookalikes[path], rng, count - 1)]

    def _different_scenes(self, rng: Generator, count: int) -> list[Path]:
        return [
            pick(rng, self.photos.same_scene[index])
            for index in rng.permutation(len(self.photos.same_scene))[:count]
        ]


def _some(paths: Group, rng: Generator, count: int) -> list[Path]:
    return [paths[index] for index in rng.permutation(len(paths))[:count]]


def _in_one_frame(paths: Group, rng: Generator) -> list[list[bytes]]:
    bleed, centre = rng.uniform(0, 0.15), (rng.random(), rng.random())
    size = int(rng.integers(300, 500)), int(rng.integers(220, 360))
    bands = [ImageOps.fit(load_photo(path), size, bleed=bleed, centering=centre) for path in paths]
    return [_versions(band, rng, 2, _IN_FRAME) for band in bands]


def _versions(image: Image.Image, rng: Generator, count: int, recipe: Recipe = EVERYDAY) -> list[bytes]:
    """A chain of files, each made from the one before."""
    files = [save_original(apply_recipe(image, rng, recipe, pick(rng, [0, 1, 2], [6, 3, 1])).image, rng)]
    while len(files) < count:
        files.append(
            save_copy(apply_recipe(reopen(files[-1]), rng, recipe, int(rng.integers(1, 4))).image, rng)
        )
    return files
