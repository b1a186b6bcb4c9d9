"""Turns stored placements into what one viewer may see of them."""

from collections import defaultdict
from typing import Any

from django.contrib.admin import AdminSite
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from ..drawing import Card, Node, draw_forest
from ..models import Asset, Content, placements_of
from .access import Visible, visible_assets


def with_contents(assets: QuerySet[Asset]) -> QuerySet[Asset]:
    return assets.select_related("content").defer("content__descriptor")


def asset_url(site: AdminSite, view: str, asset: Asset) -> str:
    return reverse(f"{site.name}:provenance_plugin_asset_{view}", args=[asset.pk])


def standing(asset: Asset) -> str:
    """One word for where an asset stands."""
    if asset.state == Asset.State.SKIPPED:
        return "Skipped"
    if not asset.is_settled or asset.content is None:
        # A content's trouble is not spelled out in the admin: it could name a relative that is hidden.
        return "Retrying" if asset.trouble or (asset.content and asset.content.trouble) else "Pending"
    place = asset.content.placement()
    if place.stand_in:
        return "Identical"
    if place.parent:
        return "Derivative"
    if place.components:
        return "Composite"
    if asset.content.family_id is None:
        return "Alone"
    return "Original" if place.has_children else "Related"


def forest_of(
    request: HttpRequest, site: AdminSite, contents: QuerySet[Content], current: Asset | None = None
) -> list[list[Node]]:
    """Empty if the viewer may see none of `contents`."""
    placements = placements_of(contents.values_list("digest", "lineage"))
    donors = {part.donor for place in placements.values() for part in place.components}
    cards = defaultdict(list)
    for visible in visible_assets(
        request, with_contents(Asset.objects.filter(content__digest__in=[*placements, *donors]))
    ):
        if content := visible.asset.content:
            cards[content.digest].append(_card(site, visible, content, current))
    return draw_forest(placements, cards) if cards.keys() & placements.keys() else []


def _card(site: AdminSite, visible: Visible, content: Content, current: Asset | None) -> Card:
    return Card(
        title=visible.title,
        size=(content.width, content.height),
        image_url=asset_url(site, "preview", visible.asset),
        url=asset_url(site, "change", visible.asset),
        current=visible.asset == current,
    )


def render_panel(request: HttpRequest, site: AdminSite, asset: Asset) -> SafeString:
    """The caller has checked that the viewer may see `asset`."""
    trees = []
    if (content := asset.content) and asset.is_settled and standing(asset) != "Alone":
        whole = {"family": content.family_id} if content.family_id else {"pk": content.pk}
        trees = forest_of(request, site, Content.objects.filter(**whole), asset)
    context: dict[str, Any] = {
        "standing": standing(asset),
        "trouble": asset.trouble,
        "refresh_url": "" if asset.is_settled else asset_url(site, "panel", asset),
        "preview_url": asset_url(site, "preview", asset),
        "trees": trees,
    }
    return render_to_string("provenance_plugin/admin/panel.html", context)
