"""Takes every measurement of a likely copy that needs the two files' own pixels."""

import io
import math
import operator
from dataclasses import dataclass

import numpy as np

from ..core.geometry import inverse
from ..media.decode import decode
from ..media.preview import open_preview
from ..registration.lens import Bend
from ..registration.pair_view import PairView
from ..registration.surround import surround_level
from ..runtime.subprocesses import Caller
from .canvas import draw_canvas, is_finer, without_fills
from .capture import Saved, capture_evidence
from .ink import draw_pages, ink_evidence
from .pair import FullPicture, measure
from .particular import peak_to_sidelobe

_MOST_PIXELS_SENT = 1_000_000  # to a subprocess; larger pictures cost more to send than it saves


@dataclass(frozen=True)
class Warp:
    """How one picture lies on another."""

    alignment: np.ndarray
    negative: bool = False
    bends: tuple[Bend, Bend] | None = None

    @classmethod
    def of(cls, view: PairView) -> Warp:
        return cls(view.alignment, view.registration.negative, view.bends)

    def reversed(self) -> Warp:
        return Warp(inverse(self.alignment), self.negative, self.bends[::-1] if self.bends else None)


@dataclass(frozen=True)
class Examination:
    lineage: np.ndarray  # (2, EVIDENCE_WIDTH): for the first as the parent of the second, then the reverse
    capture: np.ndarray  # (2 * EVIDENCE_WIDTH + CAPTURE_WIDTH,): the coarser file's side first
    ink: np.ndarray | None  # (INK_WIDTH,), if they are documents


def examine(a: FullPicture, b: FullPicture, warp: Warp, call: Caller = operator.call) -> Examination:
    if max(math.prod(side.decoded.size) for side in (a, b)) <= _MOST_PIXELS_SENT:
        return call(_examine, a.pixels_only(), b.pixels_only(), warp, operator.call)
    return _examine(a, b, warp, call)


def examine_previews(a: bytes, b: bytes, warp: Warp) -> tuple[np.ndarray | None, float]:
    """For a pair that is not read in full: its ink, if they are documents, and its `peak_to_sidelobe`."""
    ours, theirs = (FullPicture.of(decode(io.BytesIO(preview)), preview) for preview in (a, b))
    peak = peak_to_sidelobe(open_preview(a, "L"), open_preview(b, "L"), warp.alignment)
    return compare_ink(ours, theirs, warp), peak


def compare_ink(a: FullPicture, b: FullPicture, warp: Warp) -> np.ndarray | None:
    """None unless both are documents."""
    if not (a.is_document and b.is_document):
        return None
    coarse, fine, warp = _coarser_first(a, b, warp)
    fine = fine.bent(warp.bends[1]) if warp.bends else fine
    return ink_evidence(*draw_pages(coarse.decoded.image, fine.decoded.image, warp.alignment))


def _examine(a: FullPicture, b: FullPicture, warp: Warp, call: Caller) -> Examination:
    lineage = measure(a, b, warp.alignment, warp.bends, call)
    coarse, fine, to_fine = _coarser_first(a, b, warp)
    drawn = fine.bent(to_fine.bends[1]) if to_fine.bends else fine
    canvas = draw_canvas(coarse.decoded.image, drawn.decoded.image, to_fine.alignment, warp.negative)
    ours, theirs = (surround_level(np.asarray(side.overview.convert("L"))) for side in (coarse, fine))
    canvas = without_fills(canvas, (ours, 255 - theirs if warp.negative and theirs is not None else theirs))
    capture = capture_evidence(canvas, Saved.of(coarse.decoded), Saved.of(fine.decoded), bool(warp.bends))
    both_ways = lineage if coarse is a else lineage[::-1]
    return Examination(lineage, np.concatenate([*both_ways, capture]), compare_ink(a, b, warp))


def _coarser_first(a: FullPicture, b: FullPicture, warp: Warp) -> tuple[FullPicture, FullPicture, Warp]:
    return (
        (b, a, warp.reversed()) if is_finer(a.decoded.size, b.decoded.size, warp.alignment) else (a, b, warp)
    )
