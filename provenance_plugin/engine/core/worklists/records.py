"""What the worklists are made from, and what they hold."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum

from ..records import FileInfo, Size


class Worklist(StrEnum):
    RETIRE = "retire"
    BEST = "best"
    WEB_COPIES = "web-copies"
    CREDITS = "credits"


class Ground(StrEnum):
    """Why a file is on a list. docs/worklists.md explains each."""

    SAME_BYTES = "same-bytes"
    SAME_PIXELS = "same-pixels"
    LESSER = "lesser-version"
    # How a copy falls short of the best version:
    CROPPED = "cropped"
    LESS_DETAIL = "less-detail"
    FEWER_BITS = "fewer-bits"
    MARKED = "marked"
    ALTERED = "altered"
    MORE_COMPRESSED = "more-compressed"
    ENLARGED = "enlarged"
    # What the best version has over some other:
    FULLEST = "fullest"
    SHARPEST = "sharpest"
    DEEPEST = "deepest"
    UNMARKED = "unmarked"
    LEAST_ALTERED = "least-altered"
    LEAST_COMPRESSED = "least-compressed"
    OTHERS_ENLARGED = "others-enlarged"
    NONE_BETTER = "none-better"
    # Why a master is thought to exist elsewhere:
    WEB_SIZED = "web-sized"
    ANCESTOR_DELETED = "ancestor-deleted"
    SIBLINGS = "siblings"
    # What became of a credit:
    CREATOR_LOST = "creator-lost"
    CREATOR_CONFLICTS = "creator-conflicts"
    COPYRIGHT_LOST = "copyright-lost"
    COPYRIGHT_CONFLICTS = "copyright-conflicts"
    CREDIT_LINE_LOST = "credit-line-lost"
    CREDIT_LINE_CONFLICTS = "credit-line-conflicts"


class Risk(StrEnum):
    """What would go with a file that is retired."""

    ONLY_CREDIT = "only-credit"
    ONLY_CAPTION = "only-caption"
    ONLY_LINK = "only-link"
    OWN_EDITS = "own-edits"
    SECOND_SHOT = "second-shot"
    DOUBTFUL = "doubtful-lineage"
    SHARED_FILE = "shared-file"


@dataclass(frozen=True, eq=False)
class Holding:
    """One asset, or one path in a folder. Several can hold the same bytes."""

    key: int  # the caller's
    file: FileInfo
    size: Size
    location: Hashable  # equal for holdings that are one stored file, as hard links are


@dataclass(frozen=True)
class Advice:
    worklist: Worklist
    holding: Holding
    grounds: tuple[Ground, ...]
    other: Holding | None = None  # the file that stays in its stead, or the one that has the credit
    risks: tuple[Risk, ...] = ()

    @property
    def reclaimed(self) -> int:
        """In bytes."""
        is_freed = self.worklist == Worklist.RETIRE and Risk.SHARED_FILE not in self.risks
        return (self.holding.file.length or 0) if is_freed else 0

    @property
    def is_exact_twin(self) -> bool:
        """Nothing at all goes with it, so a rule may retire it unseen."""
        return Ground.SAME_BYTES in self.grounds and not self.risks
