"""Lineage for the host's rows, to put on the host's pages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Model
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from ...models import Asset, Standing
from ...sources import sources_of
from .panels import render_panel
from .request import WorkspaceRequest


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


def render_cell(workspace: WorkspaceRequest, assets: Sequence[Asset]) -> str:
    def thumbnail(asset: Asset) -> str:
        if asset.content_id is None:
            return SafeString('<span class="pv-thumbnail"></span>')
        return format_html(
            '<img class="pv-thumbnail" src="{}" alt="" loading="lazy">',
            workspace.url("asset_preview", asset.pk),
        )

    cells = (
        (workspace.url("asset_change", asset.pk), thumbnail(asset), asset.shown_standing.label)
        for asset in assets
    )
    return format_html_join(" ", '<a class="pv-cell" href="{}">{}{}</a>', cells) or "-"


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
