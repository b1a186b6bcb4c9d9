"""The photographs to train on, and which of them show the same thing."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from numpy.random import Generator
from PIL import Image

from ..engine.core.errors import ProvenanceError
from ..engine.media.decode import decode, fit_within

_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
_HELD_OUT_ONE_IN = 8

Group = tuple[Path, ...]


@dataclass(frozen=True)
class Photos:
    all: Group
    same_scene: tuple[Group, ...]  # each is one scene in several shots
    same_subject: tuple[Group, ...]  # each is one thing: never copies, and one scene only sometimes
    cross_band: tuple[Group, ...]  # each is one view in several spectral bands


def split_photos(
    folder: Path,
    same_scene: Sequence[str] = (),
    same_subject: Sequence[str] = (),
    cross_band: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> tuple[Photos, Photos]:
    """Photographs for training, and those held out. The patterns match subfolders, which stay whole."""
    groups: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        subfolder = path.parent.relative_to(folder).as_posix()
        if path.suffix.lower() not in _SUFFIXES or _matches(subfolder, exclude):
            continue
        if _matches(subfolder, same_scene):
            groups["scene", subfolder].append(path)
        elif _matches(subfolder, same_subject):
            groups["subject", subfolder].append(path)
        elif _matches(subfolder, cross_band):
            groups["band", subfolder].append(path)
        else:
            groups["single", path.relative_to(folder).as_posix()].append(path)

    def side(held_out: bool) -> Photos:
        chosen = [
            (kind, tuple(paths))
            for (kind, name), paths in groups.items()
            if _is_held_out(kind, name) == held_out
        ]
        if len(chosen) < 2:
            raise ProvenanceError(f"{folder} has too few photographs to train on some and hold out others.")
        return Photos(
            all=tuple(path for kind, paths in chosen if kind != "band" for path in paths),
            same_scene=tuple(paths for kind, paths in chosen if kind == "scene" and len(paths) > 1),
            same_subject=tuple(paths for kind, paths in chosen if kind == "subject" and len(paths) > 1),
            cross_band=tuple(paths for kind, paths in chosen if kind == "band" and len(paths) > 1),
        )

    return side(held_out=False), side(held_out=True)


def _is_held_out(kind: str, name: str) -> bool:
    return zlib.crc32((_unnumbered(name) if kind == "band" else name).encode()) % _HELD_OUT_ONE_IN == 0


def site_of(bands: Group) -> str:
    return _unnumbered(bands[0].parent.name)


def _unnumbered(name: str) -> str:
    """Multiband collections number the views of one site."""
    return re.split(r"\d", name)[0]


def _matches(subfolder: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(subfolder, pattern) for pattern in patterns)


def load_photo(path: Path) -> Image.Image:
    with path.open("rb") as file:
        return decode(file, reduce_to=640).image


def load_master(path: Path, rng: Generator) -> Image.Image:
    """A photograph reduced enough to lose the marks of the encoder that it has been through."""
    photo = load_photo(path)
    longest = round(max(photo.size) * rng.uniform(0.65, 0.92))
    return photo.resize(fit_within(photo.size, longest), Image.Resampling.LANCZOS)
