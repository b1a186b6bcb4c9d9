"""What the stages hand each other, and all that a caller has to store."""

import hashlib
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from .pair_facts import PairFacts as PairFacts

Size = tuple[int, int]  # width, height
Digest = str  # SHA-256 in hexadecimal: of a file's bytes or, for a part of a file, see `Picture.digest`

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of a picture's size
RAW = "camera RAW"  # the name of a format
_FILE_KEY_LENGTH = 32  # half of a digest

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


class DeviceChoice(StrEnum):
    AUTO = "auto"  # a GPU if there is one
    CPU = "cpu"
    CUDA = "cuda"  # a GPU, or an error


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


class CorrectionKind(StrEnum):
    ORIGINAL = "original"  # a is the root of its tree
    PARENT = "parent"  # b was made from a
    TOGETHER = "together"  # one tree
    SEPARATE_SHOTS = "separate-shots"  # one family, two trees
    UNRELATED = "unrelated"  # two families


class Caveat(StrEnum):
    DIRECTION = "direction-unclear"
    SIBLINGS = "siblings"
    SECOND_SHOT = "copy-or-second-shot"
    JOINED_BY_HAND = "joined-by-hand"  # only a correction links it to its parent, so nothing was measured


@dataclass(frozen=True)
class Declaration:
    """What a file's own metadata says of its descent. Anyone can write it, so it is never obeyed."""

    ids: tuple[str, ...] = ()
    parent_ids: tuple[str, ...] = ()  # the most specific first
    part_ids: tuple[str, ...] = ()  # of pictures that were placed in it

    @classmethod
    def from_json(cls, fields: list[list[str]]) -> Declaration:
        """Undoes `dataclasses.astuple` and a trip through JSON."""
        return cls(*map(tuple, fields))


@dataclass(frozen=True)
class Credit:
    """Whom a file names as its maker and owner, on what terms it may be used, and its caption."""

    creator: str = ""
    notice: str = ""
    credit_line: str = ""
    usage_terms: str = ""
    caption: str = ""

    def __or__(self, later: Credit) -> Credit:
        """Each field that the later one states takes the place of ours."""
        return replace(self, **later.stated())

    def stated(self) -> dict[str, str]:
        return {name: text for name, text in vars(self).items() if text}


@dataclass(frozen=True)
class Capture:
    """What a camera wrote about one exposure. It can be forged or stripped, so it only corroborates."""

    camera: str = ""  # make and model
    serial: str = ""
    taken_at: str = ""  # as written, with any fraction of a second
    exposure: str = ""  # time, aperture and sensitivity
    unique_id: str = ""


@dataclass(frozen=True)
class Encoding:
    format: str
    jpeg_quality: int | None = None  # on libjpeg's scale, estimated from the luminance table
    bit_depth: int | None = None  # of each sample; None until a file from format version 1 is read again


@dataclass(frozen=True)
class FileInfo:
    """One distinct run of bytes, and what it says of itself."""

    digest: Digest
    length: int | None  # in bytes; None until a file from format version 1 is read again
    encoding: Encoding
    declaration: Declaration = Declaration()
    credit: Credit = Credit()
    capture: Capture = Capture()

    def beside(self, sidecar: Credit | None) -> FileInfo:
        """As it stands at a path whose sidecars say this."""
        return replace(self, credit=self.credit | sidecar) if sidecar and sidecar.stated() else self

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> FileInfo:
        """Undoes `dataclasses.asdict` and a trip through JSON."""
        nested: dict[str, Any] = {
            "encoding": Encoding(**fields["encoding"]),
            "declaration": Declaration(**{name: tuple(ids) for name, ids in fields["declaration"].items()}),
            "credit": Credit(**fields["credit"]),
            "capture": Capture(**fields["capture"]),
        }
        return cls(**fields | nested)


@dataclass(frozen=True)
class Locator:
    """Where a picture is in its file. With no field set, it is the whole file."""

    page: int | None = None  # from 1
    seconds: float | None = None  # from the start
    region: Box | None = None  # of the still, page or frame


WHOLE = Locator()


@dataclass(frozen=True)
class Picture:
    """A file, or a part of one, as far as finding and verifying its relatives needs it."""

    file: FileInfo
    size: Size  # upright, at the file's own resolution
    preview: bytes  # a small JPEG, which both people and the verifier look at
    descriptor: bytes  # a unit vector in float16
    locator: Locator = WHOLE

    @cached_property
    def digest(self) -> Digest:
        """The whole picture goes by its file's digest. A part's begins like it: see `file_key`."""
        if self.locator == WHOLE:
            return self.file.digest
        place = self.file.digest, self.locator.page, self.locator.seconds, self.locator.region
        return (
            file_key(self.file.digest) + hashlib.sha256(repr(place).encode()).hexdigest()[_FILE_KEY_LENGTH:]
        )

    @property
    def is_part(self) -> bool:
        return self.locator != WHOLE

    @property
    def is_cover(self) -> bool:
        """It stands for a document, video or animation on the screen. Only that file's parts are matched."""
        return not self.is_part and not self.descriptor


def file_key(digest: Digest) -> str:
    """The same for all pictures of one file, so that they are known for that without being fetched."""
    return digest[:_FILE_KEY_LENGTH]


@dataclass(frozen=True)
class PartBatch:
    """The pictures of a few pages or seconds of a long file. There may be none."""

    pictures: list[Picture]
    resume_at: float  # the `start` that continues after this batch: a count of pages, or seconds


@dataclass(frozen=True)
class Verdict:
    """The verifier's answer on two pictures. `a` is the lesser digest."""

    a: Digest
    b: Digest
    derivative: float  # probability that both come from one capture
    same_scene: float  # probability that they are separate captures of one scene
    identical: bool = False
    alignment: tuple[float, ...] = ()  # 3x3 homography, row by row, from a's unit square to b's
    evidence: bytes = b""  # for likely derivatives: `evidence.pair.measure`, in float16
    facts: PairFacts = field(default_factory=PairFacts)

    @property
    def related(self) -> bool:
        """Only these verdicts make families and uses, so following them finds all that a change can touch."""
        return self.derivative + self.same_scene + self.facts.cut_out > 0.5


@dataclass(frozen=True)
class CorrectionRule:
    """What a person's correction requires of one picture or two."""

    kind: CorrectionKind
    a: Digest
    b: Digest  # the same as `a` for ORIGINAL
    a_moves: bool = False  # of two files that are parted, the person chose `a` as the one to leave


@dataclass(frozen=True)
class Edit:
    kind: str  # docs/json.md lists them
    amount: float | None = None  # the share kept, the scale, the degrees, or a JPEG's quality
    format: str = ""  # that it was saved in


@dataclass(frozen=True)
class Component:
    """A use: a picture that another file shows, in a composite, on a page or in a frame."""

    donor: Digest
    region: tuple[float, ...]  # left, top, right and bottom, as shares of the composite, page or frame
    score: float
    page: int | None = None
    seconds: float | None = None
    part: Digest | None = None  # the part that has the verdict with the donor; None if the whole has it

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Component:
        """Undoes `dataclasses.asdict` and a trip through JSON."""
        region: dict[str, Any] = {"region": tuple(fields["region"])}
        return cls(**fields | region)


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
    follows_stand_in: bool = False  # evidence shows that it was made from that file, and not the reverse
    has_children: bool = False
    caveat: Caveat | None = None
    decided: bool = False  # a person named the parent or, for a root, the original
    declared_parent: Digest | None = None
    declaration_conflicts: bool = False  # the declared parent is not among its ancestors
    components: tuple[Component, ...] = ()
    lost_ancestor: bool = False  # the library once held an ancestor of it, since deleted or replaced
    score_of_parts: float | None = None  # that it is its parent's copy, where only their parts were compared

    @property
    def lacks_original(self) -> bool:
        """It heads its tree only because an earlier version is gone."""
        return self.parent is None and self.lost_ancestor and not self.decided

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Placement:
        """Undoes `dataclasses.asdict`, also after a trip through JSON."""
        nested: dict[str, Any] = {
            "edits": tuple(Edit(**edit) for edit in fields["edits"]),
            "caveat": fields["caveat"] and Caveat(fields["caveat"]),
            "components": tuple(map(Component.from_dict, fields["components"])),
        }
        return cls(**fields | nested)
