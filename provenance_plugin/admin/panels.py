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
from ..models import Asset, Content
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
        return "Retrying" if asset.trouble else "Pending"
    content = asset.content
    if content.family_id is None:
        return "Alone"
    if content.stand_in:
        return "Identical"
    if content.parent:
        return "Derivative"
    return "Related" if content.confidence is None else "Original"


def forest_of(
    request: HttpRequest, site: AdminSite, family_id: int, current: Asset | None = None
) -> list[list[Node]]:
    """Empty if the viewer may see none of the family."""
    contents = Content.objects.filter(family=family_id).defer("descriptor")
    cards = defaultdict(list)
    for visible in visible_assets(request, with_contents(Asset.objects.filter(content__family=family_id))):
        if content := visible.asset.content:
            cards[content.digest].append(_card(site, visible, content, current))
    return draw_forest({content.digest: content.placement() for content in contents}, cards) if cards else []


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
    family_id = asset.content.family_id if asset.content and asset.is_settled else None
    context: dict[str, Any] = {
        "standing": standing(asset),
        "trouble": asset.trouble,
        "refresh_url": "" if asset.is_settled else asset_url(site, "panel", asset),
        "preview_url": asset_url(site, "preview", asset),
        "trees": forest_of(request, site, family_id, asset) if family_id else [],
    }
    return render_to_string("provenance_plugin/admin/panel.html", context)
