"""Lineage on the host's own admin pages."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from ..models import Asset
from ..sources import sources
from .access import VIEW_PERMISSION, visible_assets
from .pages import PANEL_MEDIA
from .panels import asset_url, render_panel, standing, with_contents

_Base = admin.ModelAdmin[Any] if TYPE_CHECKING else object


class LineageAdminMixin(_Base):  # type: ignore[misc, valid-type]
    """Put before `ModelAdmin` to add a column to a tracked model's list, and its forest to each page."""

    @property
    def media(self) -> forms.Media:
        media: forms.Media = super().media + PANEL_MEDIA
        return media

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        columns = list(super().get_list_display(request))
        return [*columns, "lineage"] if request.user.has_perm(VIEW_PERMISSION) else columns

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        changelist: ChangeList = super().get_changelist_instance(request)
        assets = self._assets(request, changelist.result_list)
        for row in changelist.result_list:
            row._provenance_assets = assets[row.pk]
        return changelist

    @admin.display(description="Lineage")
    def lineage(self, row: Model) -> str:
        cells = [
            {
                "standing": standing(asset),
                "url": asset_url(self.admin_site, "change", asset),
                "preview_url": asset.content_id and asset_url(self.admin_site, "preview", asset),
            }
            for asset in getattr(row, "_provenance_assets", ())
        ]
        return render_to_string("provenance_plugin/admin/cell.html", {"cells": cells})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if (row := context.get("original")) and (assets := self._assets(request, [row])[row.pk]):
            # Ours extends whichever template the host would have used.
            response.context_data["provenance_base"] = response.resolve_template(response.template_name)
            response.context_data["provenance_panels"] = [
                render_panel(request, self.admin_site, asset) for asset in assets
            ]
            response.template_name = "provenance_plugin/admin/host_change_form.html"
        return response

    def _assets(self, request: HttpRequest, rows: Iterable[Model]) -> dict[Any, list[Asset]]:
        """By the row's key."""
        found: dict[Any, list[Asset]] = defaultdict(list)
        for source in sources().values():
            if issubclass(self.model, source.model) and request.user.has_perm(VIEW_PERMISSION):
                keys = {source.object_id(row): row.pk for row in rows}
                assets = with_contents(Asset.objects.filter(source=source.label, object_id__in=keys))
                for visible in visible_assets(request, assets):
                    found[keys[visible.asset.object_id]].append(visible.asset)
        return found
