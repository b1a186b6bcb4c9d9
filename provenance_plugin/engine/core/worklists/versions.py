"""Finds the best version in a tree, and tells whether even that one is only a web copy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..kinship import Placements, head_of
from ..records import RAW, Capture, Caveat, Digest
from .quality import CRITERIA, Quality, is_lossy, quality_of
from .records import Advice, Ground, Holding, Worklist

_WEB_SIDE = 2048  # pixels; the longest side that social networks and most sites' renditions keep
_WEB_QUALITY = 90  # Cameras and archives save JPEG above this, and sites at or below it.
_WEB_FORMATS = {"JPEG", "WebP", "AVIF", "GIF", "PNG"}
# These hold sensor data or layers, which no other file with their pixels has.
WORKING_FORMATS = {RAW, "Photoshop"}


class Tree:
    """The holdings of one tree. A version is a stack of files with the same pixels, named by its head."""

    def __init__(self, holdings: Sequence[Holding], placements: Placements) -> None:
        self.placements = placements
        stacks = defaultdict(list)
        for holding in holdings:
            stacks[self.head_of(holding)].append(holding)
        # The first of each stack is the one to keep.
        self.stacks = {head: sorted(stack, key=self._rank_among_twins) for head, stack in stacks.items()}
        encodings = {head: stack[0].file.encoding for head, stack in self.stacks.items()}
        self.qualities: dict[Digest, Quality] = {}  # also of the ancestors that are not held; parents first
        for head in self.stacks:
            quality_of(head, placements, encodings, self.qualities)
        self.best = self.stacks[self._best_head()][0]

    def head_of(self, holding: Holding) -> Digest:
        return head_of(holding.file.digest, self.placements)

    def quality(self, holding: Holding) -> Quality:
        return self.qualities[self.head_of(holding)]

    def shortfalls(self, holding: Holding) -> tuple[Ground, ...]:
        """How it is worse than the best version."""
        own, best = self.quality(holding), self.quality(self.best)
        found = [criterion.shortfall for criterion in CRITERIA if criterion.is_worse(own, best)]
        return (*found, *[Ground.ENLARGED] * (own.is_enlarged and own.scale > best.scale))

    def merits(self) -> tuple[Ground, ...]:
        """The criteria on which the best version beats another, and is beaten by none."""
        best, others = self.quality(self.best), [self.qualities[head] for head in self.stacks]
        found = [
            criterion.merit
            for criterion in CRITERIA
            if any(criterion.is_worse(other, best) for other in others)
            and not any(criterion.is_worse(best, other) for other in others)
        ]
        if any(Ground.ENLARGED in self.shortfalls(stack[0]) for stack in self.stacks.values()):
            found.append(Ground.OTHERS_ENLARGED)
        return tuple(found) or (Ground.NONE_BETTER,)

    def advice(self) -> Iterator[Advice]:
        if len(self.stacks) > 1:
            yield Advice(Worklist.BEST, self.best, self.merits())
        if grounds := self._signs_of_a_master():
            yield Advice(Worklist.WEB_COPIES, self.best, grounds)

    def _rank_among_twins(self, holding: Holding) -> tuple[bool, bool, int, int, bool, int]:
        file = holding.file
        return (
            file.encoding.format not in WORKING_FORMATS,
            self.placements[file.digest].follows_stand_in,
            -(file.encoding.bit_depth or 0),
            -len(file.credit.stated()),
            file.capture == Capture(),
            file.length or 0,
        )

    def _best_head(self) -> Digest:
        tied = {head: self.qualities[head] for head in self.stacks}
        for criterion in CRITERIA:
            top = max(tied.values(), key=criterion.measure)
            tied = {head: quality for head, quality in tied.items() if not criterion.is_worse(quality, top)}
        return min(tied, key=lambda head: (tied[head].generation, head))

    def _signs_of_a_master(self) -> tuple[Ground, ...]:
        """Empty if any version could be the master. An enlarged web copy is still a web copy."""
        firsts = [stack[0] for stack in self.stacks.values() if not self.quality(stack[0]).is_enlarged]
        if not all(_is_web_sized(holding) for holding in (self.best, *firsts)):
            return ()
        file, head = self.best.file, self.head_of(self.best)
        is_compressed = is_lossy(file.encoding) and (file.encoding.jpeg_quality or 0) <= _WEB_QUALITY
        places = [self.placements[other] for other in self.stacks]
        signs = {
            Ground.WEB_SIZED: is_compressed and file.capture == Capture(),
            Ground.ANCESTOR_DELETED: self.placements[head].lacks_original,
            Ground.SIBLINGS: any(p.caveat == Caveat.SIBLINGS and p.parent == head == p.root for p in places),
        }
        return tuple(ground for ground, holds in signs.items() if holds)


def _is_web_sized(holding: Holding) -> bool:
    return max(holding.size) <= _WEB_SIDE and holding.file.encoding.format in _WEB_FORMATS
