"""Lineage for the host's rows, to put on the host's pages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Model
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

from ...models import Asset, Standing
from ...services.visibility import field_name_of
from ...sources import sources_of
from .panels import render_panel
from .request import WorkspaceRequest
from .standings import render_standing


def assets_of_rows(
    workspace: WorkspaceRequest, rows: Sequence[Model], field_name: str | None = None
) -> dict[Any, list[Asset]]:
    """By the row's key: its pictures that the viewer may see. The rows are of one model."""
    found: dict[Any, list[Asset]] = defaultdict(list)
    for source in sources_of(type(rows[0])) if rows and workspace.may_view else ():
        if field_name in (None, source.field.name):
            keys = {source.object_id(row): row.pk for row in rows}
            assets = Asset.objects.filter(source=source.label, object_id__in=keys).select_related("content")
            for visible in workspace.visibility.among(assets.order_by("pk")).values():
                if visible.asset.shown_standing != Standing.NOT_A_PICTURE:
                    found[keys[visible.asset.object_id]].append(visible.asset)
    return found


def render_cell(workspace: WorkspaceRequest, assets: Sequence[Asset], picks: Any = None) -> str:
    """In a raw-id popup, `picks` is the row's key, and a click chooses the row."""

    def target(asset: Asset) -> str:
        if picks is None:
            return format_html('href="{}"', workspace.url("asset_change", asset.pk))
        return format_html('href="#" data-popup-opener="{}"', picks)

    def thumbnail(asset: Asset) -> str:
        if asset.content_id is None:
            return format_html('<span class="pv-thumbnail" data-thumbnail-of="{}"></span>', asset.pk)
        return format_html(
            '<img class="pv-thumbnail" src="{}" alt="" loading="lazy">',
            workspace.url("asset_preview", asset.pk),
        )

    def field(asset: Asset) -> str:
        name = field_name_of(asset.source)
        return name and f"{capfirst(name)}: "

    cells = ((target(a), thumbnail(a), field(a), render_standing(workspace, a)) for a in assets)
    return format_html_join(" ", '<a class="pv-cell" {}>{}<span>{}{}</span></a>', cells) or "-"


def render_panels(workspace: WorkspaceRequest, row: Model, field_name: str | None = None) -> str:
    """With the stylesheet and script that they need. Empty if the viewer may see none."""
    panels = [
        render_panel(workspace, asset) for asset in assets_of_rows(workspace, [row], field_name)[row.pk]
    ]
    return workspace.fragment("embedded", panels=panels) if panels else ""


def append_panels(response: Any, panels: str, template: str) -> None:
    """Has `template` extend whichever one the host's `TemplateResponse` would have used."""
    response.context_data["provenance_base"] = response.resolve_template(response.template_name)
    response.context_data["provenance_panels"] = panels
    response.template_name = template
