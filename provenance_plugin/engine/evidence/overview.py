"""Compares two whole previews: what was cut away, what was added, and how the tones moved."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, inverse, resized, warp
from ..core.planes import luma_chroma, masked_mean, middle, planes_of
from ..media.decode import fit_within
from .fits import match_tones

OVERVIEW_WIDTH = 36
OVERVIEW_SIDE = 160
_UNCLIPPED = (((0, 0, 0), (252, 252, 252)), ((3, 3, 3), (255, 255, 255)))  # at the top; at the bottom


@dataclass(frozen=True)
class Overview:
    evidence: np.ndarray  # (OVERVIEW_WIDTH,)
    focus: np.ndarray  # the middle of the best-textured shared region, in the child's unit square
    negative: bool


def reduce_for_overview(preview: Image.Image) -> Image.Image:
    return preview.resize(fit_within(preview.size, 2 * OVERVIEW_SIDE), Image.Resampling.BICUBIC)


def compare_overviews(
    parent: Image.Image, child: Image.Image, alignment: np.ndarray, tile_share: np.ndarray
) -> Overview:
    """`tile_share` is the width and height of a tile, as shares of the child's."""
    size = fit_within(child.size, OVERVIEW_SIDE)
    drawn, valid = warp(parent, in_pixels(inverse(alignment), size, parent.size), size)
    pixels = resized(child, size)
    inside = cv2.erode(valid.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    outside = ~cv2.dilate(valid.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)

    def mean(values: np.ndarray, where: np.ndarray = inside) -> float:
        return masked_mean(values, where)

    def spread(planes: np.ndarray, where: np.ndarray = inside) -> float:
        deviations = [cv2.meanStdDev(plane, mask=where.view(np.uint8))[1].item() for plane in planes]
        return math.log1p(math.hypot(*deviations))

    wanted, drawn = luma_chroma(planes_of(pixels)), planes_of(drawn)
    ours, theirs, toned = map(_smoothed, (wanted, luma_chroma(drawn), match_tones(drawn, wanted, inside)))
    negative = mean((ours[0] - mean(ours[0])) * theirs[0]) < 0
    our_edges, their_edges = _edges(ours), _edges(toned)
    # Differences along an edge that both pictures have come from resampling, not from an overlay.
    change = _length(ours - toned) - 0.3 * np.minimum(our_edges, their_edges)
    our_colour, their_colour = _length(ours[1:]), _length(theirs[1:])
    difference = ours - theirs

    evidence = [
        negative,
        np.log(np.count_nonzero(outside) / outside.size + 1e-3),
        np.log1p(mean(our_edges, outside)),
        mean(our_edges < 0.7, outside),
        spread(ours, outside),
        np.log1p(mean(our_edges)),
        mean(difference[0]) / 20,
        np.log(middle(np.abs(difference[0])[valid]) + 0.1),
        np.log(middle(_length(difference[1:])[valid]) + 0.1),
        5 * (spread(ours[:1]) - spread(theirs[:1])),
        np.log(mean(our_colour) + 0.1),
        np.log(mean(our_colour) + 0.1) - np.log(mean(their_colour) + 0.1),
        *(
            np.log(mean(clipped) + 1e-3)
            for clipped in (cv2.inRange(pixels, low, high) == 0 for low, high in _UNCLIPPED)
        ),
        np.log(mean(change.clip(0, 6)) + 0.01),
    ]
    sharper, brighter = np.sign(our_edges - their_edges), ours[0] - toned[0]
    starker = np.abs(ours[0] - 128) - np.abs(toned[0] - 128)
    for threshold in (5, 14, 40):
        changed = inside & (change > threshold)
        evidence += [
            np.log(np.count_nonzero(changed) / (np.count_nonzero(inside) + 1) + 1e-4),
            np.log1p(mean(our_edges, changed)) - np.log1p(mean(their_edges, changed)),
            mean(sharper, changed),
            mean(brighter, changed) / 50,
            mean(starker, changed) / 50,
            spread(ours, changed) - spread(toned, changed),
            np.log1p(mean(our_colour, changed)) - np.log1p(mean(their_colour, changed)),
        ]

    window = np.maximum(np.minimum(tile_share, 1) * size, 1).astype(int).tolist()
    texture = cv2.blur(np.sqrt(our_edges.clip(max=12)) * inside, window, borderType=cv2.BORDER_CONSTANT)
    return Overview(
        np.array(evidence, np.float32), (np.array(cv2.minMaxLoc(texture)[3]) + 0.5) / size, negative
    )


def _smoothed(planes: np.ndarray) -> np.ndarray:
    return np.array([cv2.GaussianBlur(plane, (3, 3), 0.7) for plane in planes])


def _edges(planes: np.ndarray) -> np.ndarray:
    return _length([cv2.Sobel(plane, -1, *order) for plane in planes for order in ((1, 0), (0, 1))]) / 8


def _length(planes: Iterable[np.ndarray]) -> np.ndarray:
    return np.sqrt(reduce(np.add, map(np.square, planes)))
