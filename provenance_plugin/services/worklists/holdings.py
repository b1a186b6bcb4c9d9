"""Hands the library's assets to the engine's worklists."""

from collections.abc import Iterable, Mapping

from ...engine.core.kinship import Placements
from ...engine.core.worklists import Holding, Tree, trees_of
from ...models import Asset, Content
from ...models.library import AssetQuerySet
from ...sources import EXHIBITS
from ...sources.locations import locations_of


def assets_holding(content_ids: Iterable[int]) -> AssetQuerySet:
    """The oldest first, as of several with the same bytes that one is kept. An exhibit is no holding."""
    assets = Asset.objects.filter(content__in=list(content_ids)).exclude(source=EXHIBITS.label)
    return assets.order_by("first_seen_at", "pk")


def trees_from(
    assets: Iterable[Asset], contents: Mapping[int, Content], placements: Placements
) -> list[Tree]:
    return trees_of(holdings_from(assets, contents), placements)


def holdings_from(assets: Iterable[Asset], contents: Mapping[int, Content]) -> list[Holding]:
    files = {key: content.file_info() for key, content in contents.items()}
    sizes = {key: (content.width, content.height) for key, content in contents.items()}
    locations = locations_of(assets := list(assets))
    return [
        Holding(a.pk, files[a.content_id].beside(a.sidecar_credit), sizes[a.content_id], locations[a.pk])
        for a in assets
        if a.content_id
    ]
