"""Cheap reasons to spare a pair the dearer steps. Each depends on the two pictures alone."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from ..core.geometry import in_pixels, inverse, shares_of, shifting
from .keypoints import Registration
from .pair_view import AS_FRAMED, HOPEFUL_EDGES, RegistrationCandidates

THUMBNAIL_SIDE = 96
TONES = 9
_COARSE = 32
_LEVELS = 64
_RANKS = np.linspace(0.1 * (THUMBNAIL_SIDE // 2) ** 2, 0.9 * (THUMBNAIL_SIDE // 2) ** 2, TONES).astype(int)
_STRONG_INLIERS = 20
_CUT_OUT_INLIERS = 5  # So many can come from a cut-out, around which nothing else agrees.
_LEAST_AGREEMENT = 0.25
_LEAST_WITHOUT_KEYPOINTS = 0.35  # an outline is the best of many tries, and so agrees a little by chance
_CLEAR_OUTLINE = 0.5  # its registration then stands in for the plain framing
_ONE_BAND = 3.0  # levels of chroma that brightness does not explain


@dataclass(frozen=True)
class Thumbnail:
    grey: np.ndarray  # (THUMBNAIL_SIDE, THUMBNAIL_SIDE) uint8
    tones: np.ndarray  # (3, TONES): quantiles of brightness and the two chromas
    one_band: bool  # its colour follows from its brightness, as in grey, sepia or false colour

    @classmethod
    def of(cls, image: Image.Image) -> Thumbnail:
        """`image` is in YCbCr."""
        pixels = cv2.resize(np.asarray(image), (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
        levels = pixels[..., 0].ravel() // (256 // _LEVELS)
        counts = np.bincount(levels, minlength=_LEVELS)
        unexplained = [
            np.abs(chroma - (np.bincount(levels, chroma, _LEVELS) / counts.clip(min=1))[levels]).mean()
            for chroma in pixels.reshape(-1, 3).T[1:]
        ]
        tones = np.sort(pixels[::2, ::2].reshape(-1, 3).T.astype(np.float32, order="C"))[:, _RANKS]
        return cls(pixels[..., 0].copy(), tones, bool(max(unexplained) < _ONE_BAND))


def may_be_negative(a: Thumbnail, b: Thumbnail) -> bool:
    """Not if their tones are spread far more alike as they stand than with one reversed."""
    as_they_stand, with_one_reversed = (
        np.abs(a.tones - tones).sum() for tones in (b.tones, 255 - b.tones[:, ::-1])
    )
    return bool(as_they_stand > 0.55 * with_one_reversed)


def screened(proposed: RegistrationCandidates, a: Thumbnail, b: Thumbnail) -> RegistrationCandidates | None:
    """Without the weak registrations under which not even the coarse shapes agree.

    Across spectral bands brightness need not agree at all, so there the edges have the say.
    """
    if proposed.outline_correlation > _CLEAR_OUTLINE:
        proposed = replace(
            proposed, registrations=tuple(one for one in proposed.registrations if one is not AS_FRAMED)
        )
    if (a.one_band or b.one_band) and proposed.edge_correlation > HOPEFUL_EDGES:
        return proposed
    kept = tuple(
        found
        for found in proposed.registrations
        if found.inliers >= _STRONG_INLIERS
        or coarse_agreement(a, b, found) > (_LEAST_AGREEMENT if found.inliers else _LEAST_WITHOUT_KEYPOINTS)
    )
    if kept:
        return replace(proposed, registrations=kept)
    in_part = tuple(found for found in proposed.registrations if found.inliers >= _CUT_OUT_INLIERS)
    return replace(proposed, registrations=in_part, only_in_part=True) if in_part else None


def coarse_agreement(a: Thumbnail, b: Thumbnail, registration: Registration) -> float:
    """The correlation of their shapes where they overlap, seen in the picture that the other covers more."""
    alignment = registration.alignment
    shares = shares_of(alignment)
    if shares[0] < shares[1]:
        a, b, alignment = b, a, inverse(alignment)
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
    between_centres = shifting(-0.5, -0.5) @ in_pixels(alignment, size, size) @ shifting(0.5, 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    drawn = cv2.warpPerspective(b.grey, between_centres, size, None, flags, cv2.BORDER_REPLICATE)
    valid = cv2.warpPerspective(np.ones_like(b.grey), between_centres, size, None, flags)
    planes = cv2.resize(
        cv2.merge([a.grey, drawn, valid]).astype(np.float32), (_COARSE, _COARSE), interpolation=cv2.INTER_AREA
    )
    bands = planes[..., :2] - cv2.GaussianBlur(planes, (0, 0), 2.5)[..., :2]
    bands /= np.sqrt(cv2.GaussianBlur(bands * bands, (0, 0), 3) + 4)
    ours, theirs = bands[planes[..., 2] > 0.9].T
    return float(abs(ours @ theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-3))
