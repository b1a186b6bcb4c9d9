"""Packs all that registration needs of one picture into about 34 kB.

Libraries store these. Change `FEATURES_VERSION` with the layout, and they are made again as they are needed.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Protocol

import numpy as np

from ..core.versions import FEATURES_VERSION
from ..media.preview import open_preview
from ..runtime.subprocesses import Caller
from .keypoints import Detail, Keypoints
from .outline import OUTLINE_SIDE, Outline
from .pair_view import LocalFeatures
from .patches import PATCH_WIDTH, of_unit_length
from .screen import THUMBNAIL_SIDE, TONES, Thumbnail

_LAYOUT = np.dtype(
    [
        ("size", "<u2", 2),
        ("shapes", "<f2", (OUTLINE_SIDE, OUTLINE_SIDE)),
        ("frame", "<f4", (3, 3)),
        ("edges", "<f2", 2 * OUTLINE_SIDE**2),
        ("grey", "u1", (THUMBNAIL_SIDE, THUMBNAIL_SIDE)),
        ("tones", "u1", (3, TONES)),
        ("one_band", "?"),
    ]
)
_THEN_EACH_KEYPOINT = np.dtype([("place_and_frame", "<f2", 4), ("patch", "i1", PATCH_WIDTH)])


class FeatureExtractor(Protocol):
    version: str  # stored features are used only by an extractor of their own version

    def extract(self, previews: Sequence[bytes], detail: Detail) -> list[bytes]:
        """The packed local features of each."""


class SiftExtractor:
    version = FEATURES_VERSION

    def __init__(self, threads: Executor, in_subprocess: Caller) -> None:
        self._threads, self._in_subprocess = threads, in_subprocess

    def extract(self, previews: Sequence[bytes], detail: Detail) -> list[bytes]:
        return list(
            self._threads.map(lambda one: self._in_subprocess(extract_features, one, detail), previews)
        )


def extract_features(preview: bytes, detail: Detail) -> bytes:
    image = open_preview(preview, "YCbCr", detail.size_for)
    features, thumbnail = LocalFeatures.of(image.getchannel("Y"), detail), Thumbnail.of(image)
    points, outline = features.keypoints, features.outline
    whole = (
        points.size,
        outline.shapes,
        outline.frame,
        outline.edges,
        thumbnail.grey,
        thumbnail.tones,
        thumbnail.one_band,
    )
    poses = np.stack([points.places, points.frames], 1).view(float)
    each = np.rec.fromarrays([poses, (127 * points.patches.T).round()], _THEN_EACH_KEYPOINT)
    return np.array(whole, _LAYOUT).tobytes() + each.tobytes()


def edges_in(packed: bytes) -> np.ndarray:
    """Its outline's `edges` alone."""
    return np.frombuffer(packed, _LAYOUT, count=1)[0]["edges"].astype(np.float32)


def unpack(packed: bytes) -> tuple[LocalFeatures, Thumbnail]:
    whole = np.frombuffer(packed, _LAYOUT, count=1)[0]
    each = np.frombuffer(packed, _THEN_EACH_KEYPOINT, offset=_LAYOUT.itemsize)
    patches = of_unit_length(each["patch"].T.astype(np.float32, order="C"))
    places, frames = each["place_and_frame"].astype(np.float32).view(np.complex64).T
    points = Keypoints(tuple(whole["size"].tolist()), places, frames, patches)
    outline = Outline(*(whole[name].astype(np.float32) for name in ("shapes", "frame", "edges")))
    thumbnail = Thumbnail(whole["grey"], whole["tones"].astype(np.float32), bool(whole["one_band"]))
    return LocalFeatures(points, outline), thumbnail
