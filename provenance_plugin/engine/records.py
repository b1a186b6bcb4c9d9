"""What the stages hand each other, and all that a caller has to store."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Size = tuple[int, int]  # width, height
Digest = str  # SHA-256 of a file's bytes, in hexadecimal

RAW = "camera RAW"  # as a format and as an encoding

# The probability that a lone picture needs. A false accusation costs more than a miss.
JOINS_A_TREE = 0.9
JOINS_A_FAMILY = 0.8

# What the lineage network names. Geometric edits need no network: the alignment shows them.
EDIT_KINDS = ("tone", "colour", "greyscale", "negative", "blur", "sharpen", "overlay", "retouch")


class Relation(StrEnum):
    IDENTICAL = "identical"
    DERIVATIVE = "derivative"
    SAME_SCENE = "same-scene"
    COMPONENT = "component"


class MethodName(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    PAPER_GCN = "paper-gcn"
    PAPER_HGNN = "paper-hgnn"
    ORIENTED_KRUSKAL = "oriented-kruskal"


class TrunkName(StrEnum):
    COMPACT = "compact"
    RESNET34 = "resnet34"
    VGG16 = "vgg16"


class Variant(StrEnum):
    """ST-CCNN and its ablations."""

    FULL = "full"
    NO_CROSS = "no-cross"
    NO_TRANSFORMERS = "no-transformers"
    BOTH_TRANSFORMERS = "both-transformers"
    TWO_CHANNEL = "two-channel"
    GEOMETRY_ONLY = "geometry-only"  # no pictures at all: what registration alone can tell


class ConstraintKind(StrEnum):
    ORIGINAL = "original"  # a is the root of its tree
    PARENT = "parent"  # b was made from a
    TOGETHER = "together"  # one tree
    SEPARATE_SHOTS = "separate-shots"  # one family, two trees
    UNRELATED = "unrelated"  # two families


class Caveat(StrEnum):
    DIRECTION = "direction-unclear"
    SIBLINGS = "siblings"


@dataclass(frozen=True)
class Declaration:
    """What a file's own metadata says of its descent. Anyone can write it, so it is never obeyed."""

    ids: tuple[str, ...] = ()
    parent_ids: tuple[str, ...] = ()  # the most specific first
    part_ids: tuple[str, ...] = ()  # of pictures that were placed in it

    @classmethod
    def from_json(cls, fields: list[list[str]]) -> "Declaration":
        """Undoes `dataclasses.astuple` and a trip through JSON."""
        return cls(*map(tuple, fields))


@dataclass(frozen=True)
class Credit:
    """The creator and the copyright notice that are embedded in a file."""

    creator: str = ""
    notice: str = ""


@dataclass(frozen=True)
class Picture:
    """One distinct file, as far as finding and verifying its relatives needs it."""

    digest: Digest
    size: Size
    encoding: str  # in words: "JPEG at quality 85"
    preview: bytes  # a small JPEG, which both people and the verifier look at
    descriptor: bytes  # a unit vector in float16
    declaration: Declaration = Declaration()
    credit: Credit = Credit()


@dataclass(frozen=True)
class Verdict:
    """The verifier's answer on two pictures. `a` is the lesser digest."""

    a: Digest
    b: Digest
    derivative: float  # probability that both come from one capture
    same_scene: float  # probability that they are separate captures of one scene
    identical: bool = False
    alignment: tuple[float, ...] = ()  # 3x3 homography, row by row, from a's unit square to b's
    evidence: bytes = b""  # for likely derivatives: `lineage.evidence.measure`, in float16

    @property
    def related(self) -> bool:
        """Only these verdicts can join families, so following them finds all that a change can touch."""
        return self.derivative + self.same_scene > 0.5


@dataclass(frozen=True)
class Constraint:
    """What a person has decided about one file or two."""

    kind: ConstraintKind
    a: Digest
    b: Digest  # the same as `a` for ORIGINAL


@dataclass(frozen=True)
class Edit:
    kind: str  # for programs: "crop"
    words: str  # for people: "cropped to 62%"


@dataclass(frozen=True)
class Component:
    """A picture that supplied a part of a composite."""

    donor: Digest
    region: tuple[float, ...]  # left, top, right and bottom, as shares of the composite's size
    score: float


@dataclass(frozen=True)
class Placement:
    """Where a picture stands in its family's forest."""

    family: Digest  # one member's digest, the same for all
    root: Digest
    parent: Digest | None = None
    confidence: float | None = None  # that `parent` is right or, for a root, that it is the root
    runner_up: Digest | None = None
    edits: tuple[Edit, ...] = ()
    stand_in: Digest | None = None  # a file with the very same pixels, whose lineage holds for this one
    has_children: bool = False
    caveat: Caveat | None = None
    decided: bool = False  # a person named the parent or, for a root, the original
    declared_parent: Digest | None = None
    declaration_conflicts: bool = False  # the declared parent is not among its ancestors
    components: tuple[Component, ...] = ()
    lost_ancestor: bool = False  # the library once held an ancestor of it, since deleted or replaced

    @property
    def lacks_original(self) -> bool:
        """It heads its tree only because an earlier version is gone."""
        return self.parent is None and self.lost_ancestor and not self.decided

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Placement":
        """Undoes `dataclasses.asdict`, also after a trip through JSON."""
        nested: dict[str, Any] = {
            "edits": tuple(Edit(**edit) for edit in fields["edits"]),
            "caveat": fields["caveat"] and Caveat(fields["caveat"]),
            "components": tuple(
                Component(part["donor"], tuple(part["region"]), part["score"])
                for part in fields["components"]
            ),
        }
        return cls(**fields | nested)
