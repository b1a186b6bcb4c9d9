"""Compares two whole previews: what was cut away, what was added, and how the tones moved."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, inverse, warp
from ..media.decode import fit_within
from .fits import luma_chroma, match_tones, middle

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
    pixels = warp(child, in_pixels(np.eye(3), size, child.size), size)[0]
    inside = cv2.erode(valid.view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    outside = ~cv2.dilate(valid.view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)

    def mean(values: np.ndarray, where: np.ndarray = inside) -> float:
        return float(cv2.mean(values.astype(np.float32, copy=False), where.view(np.uint8))[0])

    def spread(values: np.ndarray, where: np.ndarray = inside) -> float:
        return float(np.log1p(np.linalg.norm(cv2.meanStdDev(values, mask=where.view(np.uint8))[1])))

    ours, theirs = (cv2.GaussianBlur(luma_chroma(side), (3, 3), 0.7) for side in (pixels, drawn))
    negative = mean((ours[..., 0] - mean(ours[..., 0])) * theirs[..., 0]) < 0
    toned = cv2.GaussianBlur(match_tones(drawn, luma_chroma(pixels), inside, cell=4), (3, 3), 0.7)
    our_edges, their_edges = _edges(ours), _edges(toned)
    # Differences along an edge that both pictures have come from resampling, not from an overlay.
    change = np.sqrt(_sum_channels(np.square(ours - toned))) - 0.3 * np.minimum(our_edges, their_edges)
    our_colour, their_colour = (np.hypot(side[..., 1], side[..., 2]) for side in (ours, theirs))
    difference = ours - theirs

    evidence = [
        negative,
        np.log(outside.mean() + 1e-3),
        np.log1p(mean(our_edges, outside)),
        mean(our_edges < 0.7, outside),
        spread(ours, outside),
        np.log1p(mean(our_edges)),
        mean(difference[..., 0]) / 20,
        np.log(middle(np.abs(difference[..., 0])[valid]) + 0.1),
        np.log(middle(np.hypot(difference[..., 1], difference[..., 2])[valid]) + 0.1),
        5 * (spread(ours[..., 0]) - spread(theirs[..., 0])),
        np.log(mean(our_colour) + 0.1),
        np.log(mean(our_colour) + 0.1) - np.log(mean(their_colour) + 0.1),
        *(
            np.log(mean(clipped) + 1e-3)
            for clipped in (cv2.inRange(pixels, low, high) == 0 for low, high in _UNCLIPPED)
        ),
        np.log(mean(change.clip(0, 6)) + 0.01),
    ]
    for threshold in (5, 14, 40):
        changed = inside & (change > threshold)
        evidence += [
            np.log(changed.sum() / (inside.sum() + 1) + 1e-4),
            np.log1p(mean(our_edges, changed)) - np.log1p(mean(their_edges, changed)),
            mean(our_edges > their_edges, changed) - mean(our_edges < their_edges, changed),
            mean(ours[..., 0] - toned[..., 0], changed) / 50,
            (mean(np.abs(ours[..., 0] - 128), changed) - mean(np.abs(toned[..., 0] - 128), changed)) / 50,
            spread(ours, changed) - spread(toned, changed),
            np.log1p(mean(our_colour, changed)) - np.log1p(mean(their_colour, changed)),
        ]

    window = np.maximum(np.minimum(tile_share, 1) * size, 1).astype(int).tolist()
    texture = cv2.blur(np.sqrt(our_edges.clip(max=12)) * inside, window, borderType=cv2.BORDER_CONSTANT)
    return Overview(
        np.array(evidence, np.float32), (np.array(cv2.minMaxLoc(texture)[3]) + 0.5) / size, negative
    )


def _edges(picture: np.ndarray) -> np.ndarray:
    across, down = cv2.Sobel(picture, -1, 1, 0, scale=1 / 8), cv2.Sobel(picture, -1, 0, 1, scale=1 / 8)
    return np.sqrt(_sum_channels(across * across + down * down))


def _sum_channels(picture: np.ndarray) -> np.ndarray:
    return cv2.transform(picture, np.ones((1, 3), np.float32))
