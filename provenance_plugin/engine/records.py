"""What the stages hand each other, and all that a caller has to store."""

from dataclasses import dataclass
from enum import StrEnum

Size = tuple[int, int]  # width, height
Digest = str  # SHA-256 of a file's bytes, in hexadecimal


class Relation(StrEnum):
    IDENTICAL = "identical"
    DERIVATIVE = "derivative"
    SAME_SCENE = "same-scene"
    COMPONENT = "component"


@dataclass(frozen=True)
class Picture:
    """One distinct file, as far as finding and verifying its relatives needs it."""

    digest: Digest
    size: Size
    encoding: str  # in words: "JPEG at quality 85"
    preview: bytes  # a small JPEG, which both people and the verifier look at
    descriptor: bytes  # a unit vector in float16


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
class Edit:
    kind: str  # for programs: "crop"
    words: str  # for people: "cropped to 62%"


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
