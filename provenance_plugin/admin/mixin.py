"""Lineage on the host's own admin pages."""

from functools import partial
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IS_POPUP_VAR
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from ..workspace.desk import Desk
from ..workspace.embedding import append_panels, assets_of_rows, render_cell, render_panels
from .filters import LineageFilter
from .sections import frame_of

_Base = admin.ModelAdmin[Any] if TYPE_CHECKING else object
_MOST_IN_ONE_ACTION = 500  # their ids have to fit in a URL


class LineageAdminMixin(_Base):  # type: ignore[misc, valid-type]
    """Put before `ModelAdmin` to add a column, a filter and actions to its list, and a panel to each page."""

    @property
    def media(self) -> forms.Media:
        media: forms.Media = super().media + forms.Media(css={"all": ["provenance_plugin/forest.css"]})
        return media

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [
            *super().get_list_display(request),
            *["provenance_lineage"] * self._provenance_desk(request).may_view,
        ]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [*super().get_list_filter(request), *[LineageFilter] * self._provenance_desk(request).may_view]

    def get_actions(self, request: HttpRequest, *args: Any, **kwargs: Any) -> dict[str, Any]:
        actions, desk = dict(super().get_actions(request, *args, **kwargs)), self._provenance_desk(request)
        for allowed, page, description in (
            (desk.may_view, "asset_compare", "Compare the two selected files"),
            (desk.may_correct, "decision_new", "Correct the lineage of the selected files"),
            (desk.may_decide, "case_protect", "Protect the selected files"),
        ):
            if allowed and self.actions is not None and IS_POPUP_VAR not in request.GET:
                actions[f"provenance_{page}"] = (
                    partial(_open_with, desk, page),
                    f"provenance_{page}",
                    description,
                )
        return actions

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        changelist: ChangeList = super().get_changelist_instance(request)
        desk = self._provenance_desk(request)
        assets = assets_of_rows(desk, list(changelist.result_list))
        for row in changelist.result_list:
            row._provenance_cell = render_cell(desk, assets[row.pk])
        return changelist

    @admin.display(description="Lineage")
    def provenance_lineage(self, row: Model) -> str:
        return getattr(row, "_provenance_cell", "")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if (row := context.get("original")) and (
            panels := render_panels(self._provenance_desk(request), row)
        ):
            append_panels(response, panels, "provenance_plugin/admin/host_change_form.html")
        return response

    def _provenance_desk(self, request: HttpRequest) -> Desk:
        return Desk(request, frame_of(self.admin_site))


def _open_with(
    desk: Desk, page: str, model_admin: Any, request: HttpRequest, rows: QuerySet[Any]
) -> HttpResponse:
    selected = list(rows[: _MOST_IN_ONE_ACTION + 1])
    if len(selected) > _MOST_IN_ONE_ACTION:
        return desk.refused(f"Select at most {_MOST_IN_ONE_ACTION} at a time.", request.get_full_path())
    ids = [str(asset.pk) for assets in assets_of_rows(desk, selected).values() for asset in assets]
    if not ids:
        return desk.refused("None of these has a tracked file.", request.get_full_path())
    return HttpResponseRedirect(f"{desk.url(page)}?asset={','.join(ids)}")
