"""Lineage on the host's own admin pages."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ..web.workspace.host_pages import append_panels, assets_of_rows, render_cell, render_panels
from ..web.workspace.request import WorkspaceRequest
from .filters import LineageFilter, quick_count
from .sections import shell_of

_Base = admin.ModelAdmin[Any] if TYPE_CHECKING else object
_MOST_IN_ONE_ACTION = 400  # their ids have to fit in a URL, which servers cut off at 4 kB


class LineageAdminMixin(_Base):  # type: ignore[misc, valid-type]
    """Put before `ModelAdmin` to add a column, a filter and actions to its list, and a panel to each page."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        host: Any = self
        if host.actions is not None:
            host.actions = [*host.actions, _compare, _correct, _protect]

    @property
    def media(self) -> forms.Media:
        ours = forms.Media(
            css={"all": ["provenance_plugin/forest.css"]}, js=["provenance_plugin/standings.js"]
        )
        media: forms.Media = super().media + ours
        return media

    def has_view_lineage_permission(self, request: HttpRequest) -> bool:
        return _workspace(self, request).may_view

    def has_correct_lineage_permission(self, request: HttpRequest) -> bool:
        return _workspace(self, request).may_correct

    def has_decide_flags_permission(self, request: HttpRequest) -> bool:
        return _workspace(self, request).may_decide

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        ours = ["provenance_lineage"] if self.has_view_lineage_permission(request) else []
        theirs = list(super().get_list_display(request))
        return [*theirs[:1], *ours, *theirs[1:]]  # a last column would be cut off in a wide list

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        ours = [LineageFilter] if self.has_view_lineage_permission(request) else []
        return [*super().get_list_filter(request), *ours]

    def get_paginator(self, request: HttpRequest, queryset: QuerySet[Any], *args: Any, **kwargs: Any) -> Any:
        paginator: Any = super().get_paginator(request, queryset, *args, **kwargs)
        if count := quick_count(request, queryset):
            paginator.count = count
        return paginator

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        changelist: ChangeList = super().get_changelist_instance(request)
        workspace = _workspace(self, request)
        assets = assets_of_rows(workspace, list(changelist.result_list))
        for row in changelist.result_list:
            picks = row.serializable_value(changelist.to_field or "pk") if changelist.is_popup else None
            row._provenance_cell = render_cell(workspace, assets[row.pk], picks)
        return changelist

    @admin.display(description=gettext_lazy("Lineage"))
    def provenance_lineage(self, row: Model) -> str:
        return getattr(row, "_provenance_cell", "")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        response = super().render_change_form(request, context, *args, **kwargs)
        if (row := context.get("original")) and (panels := render_panels(_workspace(self, request), row)):
            append_panels(response, panels, "provenance_plugin/admin/host_change_form.html")
        return response


def _workspace(host: Any, request: HttpRequest) -> WorkspaceRequest:
    return WorkspaceRequest(request, shell_of(host.admin_site))


def _action(page: str, permission: str, description: Any) -> Any:
    """Opens a page of the workspace with the selected rows' assets ticked."""

    def open_page(host: Any, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse:
        workspace, selected = _workspace(host, request), list(rows[: _MOST_IN_ONE_ACTION + 1])
        if len(selected) > _MOST_IN_ONE_ACTION:
            return workspace.refused(
                _("Select at most %(most)d at a time.") % {"most": _MOST_IN_ONE_ACTION},
                request.get_full_path(),
            )
        ids = [str(asset.pk) for assets in assets_of_rows(workspace, selected).values() for asset in assets]
        if not ids:
            return workspace.refused(_("None of these has a tracked file."), request.get_full_path())
        return HttpResponseRedirect(f"{workspace.url(page)}?asset={','.join(ids)}")

    open_page.__name__ = f"provenance_{page}"
    return admin.action(open_page, permissions=[permission], description=description)


_compare = _action("asset_compare", "view_lineage", gettext_lazy("Compare the two selected files"))
_correct = _action(
    "correction_new", "correct_lineage", gettext_lazy("Correct the lineage of the selected files")
)
_protect = _action("case_protect", "decide_flags", gettext_lazy("Protect the selected files"))
