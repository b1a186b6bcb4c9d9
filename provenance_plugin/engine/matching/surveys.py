"""A survey is all that registration needs of one picture, packed into about 36 kB.

Libraries store them. A release that changes the layout must delete those in a migration; they are made again.
"""

import numpy as np

from ..preview import open_preview
from .keypoints import Detail, Keypoints
from .outline import OUTLINE_SIDE, Outline
from .pair_view import Landmarks
from .patches import PATCH_WIDTH, of_unit_length
from .screening import GLANCE_SIDE, TONES, Glance

_LAYOUT = np.dtype(
    [
        ("size", "<u2", 2),
        ("shapes", "<f2", (OUTLINE_SIDE, OUTLINE_SIDE)),
        ("frame", "<f4", (3, 3)),
        ("edges", "<f2", 2 * OUTLINE_SIDE**2),
        ("grey", "u1", (GLANCE_SIDE, GLANCE_SIDE)),
        ("tones", "u1", (3, TONES)),
        ("one_band", "?"),
    ]
)
_THEN_EACH_KEYPOINT = np.dtype([("place", "<c8"), ("frame", "<c8"), ("patch", "i1", PATCH_WIDTH)])


def survey(preview: bytes, detail: Detail) -> bytes:
    image = open_preview(preview, "YCbCr", detail.size_for)
    landmarks, glance = Landmarks.of(image.getchannel("Y"), detail), Glance.of(image)
    points, outline = landmarks.keypoints, landmarks.outline
    whole = (
        points.size,
        outline.shapes,
        outline.frame,
        outline.edges,
        glance.grey,
        glance.tones,
        glance.one_band,
    )
    each = np.rec.fromarrays(
        [points.places, points.frames, (127 * points.patches.T).round()], _THEN_EACH_KEYPOINT
    )
    return np.array(whole, _LAYOUT).tobytes() + each.tobytes()


def unpack(packed: bytes) -> tuple[Landmarks, Glance]:
    whole = np.frombuffer(packed, _LAYOUT, count=1)[0]
    each = np.frombuffer(packed, _THEN_EACH_KEYPOINT, offset=_LAYOUT.itemsize)
    patches = of_unit_length(each["patch"].T.astype(np.float32, order="C"))
    points = Keypoints(tuple(whole["size"].tolist()), each["place"], each["frame"], patches)
    outline = Outline(*(whole[name].astype(np.float32) for name in ("shapes", "frame", "edges")))
    glance = Glance(whole["grey"], whole["tones"].astype(np.float32), bool(whole["one_band"]))
    return Landmarks(points, outline), glance
