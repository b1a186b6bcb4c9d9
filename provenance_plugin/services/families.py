"""Families in lists."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..models import Asset, Family, Standing
from .visibility import AssetVisibility, Visible


@dataclass(frozen=True)
class VisibleFamily:
    id: int
    members: list[Visible]  # those that the viewer may see, originals first
    trees: int

    @property
    def assets(self) -> list[Asset]:
        return [member.asset for member in self.members]


def visible_families(families: Sequence[Family], visibility: AssetVisibility) -> dict[int, VisibleFamily]:
    members = defaultdict(list)
    assets = Asset.objects.filter(content__family__in=families).select_related("content").order_by("pk")
    for visible in visibility.among(assets).values():
        members[visible.content.family_id].append(visible)
    return {
        family.pk: VisibleFamily(
            family.pk,
            sorted(seen, key=lambda visible: visible.asset.standing != Standing.ORIGINAL),
            len({visible.content.placement().root for visible in seen}),
        )
        for family in families
        if (seen := members[family.pk])
    }
