"""What every format is written from."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...engine.core.records import Relation


@dataclass(frozen=True, slots=True)
class File:
    asset: int
    source: str
    object_id: str
    path: str
    title: str
    sha256: str
    family: int  # as the pages number it; for a file in no family, minus the id of its asset
    tree: int
    bytes: int | None
    width: int
    height: int
    format: str
    bit_depth: int | None
    creator: str
    copyright: str
    credit_line: str
    usage_terms: str
    first_seen_at: datetime


@dataclass(frozen=True, slots=True)
class Link:
    """From a file to its parent, or to a picture that it shows."""

    child: File
    parent_asset: int | None  # None for a parent that is hidden, deleted or replaced
    parent_path: str | None
    relation: Relation
    confidence: float | None = None
    edits: str = ""
    caveat: str | None = None
    identical: str | None = None  # "bytes" or "pixels"
    by_person: bool = False
    user: str = ""  # that person, if the viewer may see the correction
    page: int | None = None
    seconds: float | None = None
    region: list[float] | None = None

    @property
    def place(self) -> dict[str, Any]:
        """Where the child shows its parent, if this is a use."""
        return known({"page": self.page, "seconds": self.seconds, "region": self.region})

    @property
    def facts(self) -> dict[str, Any]:
        """Under the names that the formats share."""
        return known(
            {
                "relation": self.relation,
                "confidence": self.confidence,
                "edits": self.edits,
                "caveat": self.caveat,
                "identical": self.identical,
                "asserted_by": "person" if self.by_person else "provenance",
                "asserted_by_user": self.user,
            }
        )

    @property
    def parent_id(self) -> str:
        return node_id(self.parent_asset) if self.parent_asset else f"unavailable-{self.child.asset}"


def known(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if value not in (None, "")}


def node_id(asset: int) -> str:
    return f"asset-{asset}"


@dataclass(frozen=True)
class Batch:
    """Some whole families. Their links can lead to files of other batches."""

    files: list[File] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    result: dict[str, list[Any]] = field(default_factory=dict)  # their share of each list of the JSON form
