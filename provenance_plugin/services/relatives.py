"""One asset's place in its forest, for programs."""

from dataclasses import dataclass, field

from ..engine.core.kinship import ancestors_of, head_of
from ..engine.core.records import Digest
from ..engine.core.wording import edits_in_words
from ..models import Asset, Standing
from .forests import family_of
from .visibility import AssetVisibility


@dataclass(frozen=True)
class Lineage:
    asset: Asset
    standing: Standing
    family_id: int | None = None
    # From the parent up. None stands for one that is hidden, deleted or replaced.
    ancestors: list[Asset | None] = field(default_factory=list)
    children: list[Asset] = field(default_factory=list)
    identical: list[Asset] = field(default_factory=list)
    donors: list[Asset] = field(default_factory=list)  # if it is a composite
    confidence: float | None = None
    edits: list[str] = field(default_factory=list)
    explanation: str = ""

    @property
    def parent(self) -> Asset | None:
        return self.ancestors[0] if self.ancestors else None

    @property
    def original(self) -> Asset | None:
        """The earliest version held, which may be the asset itself. None if that is not available."""
        return self.ancestors[-1] if self.ancestors else self.asset


def lineage_of_asset(asset: Asset, visibility: AssetVisibility) -> Lineage:
    if asset.content is None or asset.standing == Standing.PENDING:
        return Lineage(asset, asset.shown_standing)
    placements = family_of(asset.content).placements()
    if asset.content.digest not in placements:  # it has moved on in the last moment
        return Lineage(asset, Standing.PENDING)
    head = head_of(asset.content.digest, placements)
    place, line = placements[head], list(ancestors_of(head, placements))
    children = sorted(digest for digest, other in placements.items() if other.parent == head)
    donors = [part.donor for part in place.components]
    near = {head, *line, *children}
    holders = visibility.holders(
        [*donors, *(digest for digest in placements if head_of(digest, placements) in near)]
    )
    stacks: dict[Digest, list[Asset]] = {}
    for digest, found in holders.items():
        stack = head_of(digest, placements) if digest in placements else digest
        stacks.setdefault(stack, []).extend(visible.asset for visible in found)

    def assets(digests: list[Digest]) -> list[Asset]:
        return [member for digest in digests for member in stacks.get(digest, ())]

    ancestors = [next(iter(assets([digest])), None) for digest in line]
    return Lineage(
        asset,
        asset.shown_standing,
        asset.content.family_id,
        ancestors=[*ancestors, None] if placements[[head, *line][-1]].lacks_original else ancestors,
        children=assets(children),
        identical=[twin for twin in assets([head]) if twin != asset],
        donors=assets(donors),
        confidence=place.confidence,
        edits=[edit.kind for edit in place.edits],
        explanation=edits_in_words(place.edits),
    )
