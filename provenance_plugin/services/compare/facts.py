"""What a comparison finds. `display.comparison` puts it into words.

Frozen reports hold these as JSON, so whatever reads a field that is added here needs a default for it.
"""

from dataclasses import dataclass

from ...engine.core.kinship import Kinship
from ...engine.core.records import Caveat, Edit, Encoding
from ..visibility import Visible


@dataclass(frozen=True)
class File:
    asset: int
    title: str
    name: str
    sha256: str
    width: int
    height: int
    length: int | None
    encoding: Encoding
    creator: str
    notice: str
    credit_line: str
    usage_terms: str
    first_seen_at: str

    @classmethod
    def of(cls, visible: Visible) -> File:
        asset, content = visible.asset, visible.content
        return cls(
            asset.pk,
            visible.title,
            asset.name,
            content.digest,
            content.width,
            content.height,
            content.length,
            content.encoding,
            content.creator,
            content.notice,
            content.credit_line,
            content.usage_terms,
            asset.first_seen_at.isoformat(" ", "seconds"),
        )


@dataclass(frozen=True)
class Step:
    """One file of the chain, and its link to its parent there."""

    file: File | None  # None if the viewer may not see it
    made_from: int | None = None  # the parent's position in the chain, from 1
    edits: tuple[Edit, ...] = ()
    confidence: float | None = None
    decided: bool = False
    caveat: Caveat | None = None


@dataclass(frozen=True)
class Use:
    """One place at which one of the two files shows the other, or a version of it."""

    in_first: bool
    page: int | None
    seconds: float | None
    region: tuple[float, ...]  # left, top, right and bottom, as shares of the still, page or frame
    score: float
    shown: bool  # the pictures, the alignment and the outlines are those of this use


@dataclass(frozen=True)
class Comparison:
    first: File
    second: File
    relation: Kinship | None  # what the second is to the first in the forest; uses are no part of it
    uses: list[Use]
    chain: list[Step]
    order_doubtful: bool
    order_unknown: bool  # a person joined two files of the chain without saying which came first
    capture_unclear: bool  # a copy cannot be told from a second shot
    joined_by_hand: bool  # only a correction puts them in one tree
    derivative: float | None  # the verifier's scores, if it saw this very pair
    same_scene: float | None
    versions: list[str]
    alignment: list[float] | None  # from the second's unit square to the first's, row by row
    outline_on_first: str  # SVG points in the unit square; empty if the other picture covers all of it
    outline_on_second: str
