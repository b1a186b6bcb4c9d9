"""Read-only pages for assets and families.

They replace the admin's stock lists because the host's rule on who sees what can be any Python code,
which SQL cannot count or paginate by. Each page walks down the ids until it is full.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from ..models import Asset, Content, Family, Preview
from ..status import troubled_assets, unfinished_assets
from .access import VIEW_PERMISSION, Visible, visible_assets
from .panels import asset_url, forest_of, render_panel, standing, with_contents

M = TypeVar("M", bound=Model)
PAGE_SIZE = 40
_MOST_CHUNKS = 25
_THUMBNAILS_IN_A_ROW = 6

PANEL_MEDIA = forms.Media(css={"all": ["provenance_plugin/forest.css"]}, js=["provenance_plugin/panel.js"])


class _ReadOnlyPages(admin.ModelAdmin):  # type: ignore[type-arg]
    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(VIEW_PERMISSION)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def route(self, pattern: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
        def permitted_view(request: HttpRequest, **arguments: int) -> HttpResponse:
            if not self.has_view_permission(request):
                raise PermissionDenied
            return view(request, **arguments)

        return path(
            pattern,
            self.admin_site.admin_view(permitted_view),
            name=f"provenance_plugin_{self.opts.model_name}_{name}",
        )

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        request.current_app = self.admin_site.name
        shared = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": title,
            "media": PANEL_MEDIA,
        }
        return TemplateResponse(request, f"provenance_plugin/admin/{template}.html", shared | context)


def _newest_first(
    request: HttpRequest, everything: QuerySet[M], show: Callable[[Sequence[M]], list[dict[str, Any]]]
) -> dict[str, Any]:
    """`show` gives a row, with an "id", for each object that the viewer may see."""
    try:
        before: int | None = int(request.GET["before"])
    except (KeyError, ValueError):
        before = None
    rows: list[dict[str, Any]] = []
    for _ in range(_MOST_CHUNKS):
        chunk = list(
            (everything if before is None else everything.filter(pk__lt=before)).order_by("-pk")[
                : PAGE_SIZE + 1
            ]
        )
        rows += show(chunk)
        if len(rows) > PAGE_SIZE:
            return {"rows": rows[:PAGE_SIZE], "before": rows[PAGE_SIZE - 1]["id"]}
        if len(chunk) <= PAGE_SIZE:
            return {"rows": rows}
        before = chunk[-1].pk
    return {"rows": rows, "before": before}


class AssetAdmin(_ReadOnlyPages):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.list_view, "changelist"),
            self.route("<int:asset_id>/", self.asset_view, "change"),
            self.route("<int:asset_id>/panel/", self.panel_view, "panel"),
            self.route("<int:asset_id>/preview.jpg", self.preview_view, "preview"),
        ]

    def list_view(self, request: HttpRequest) -> HttpResponse:
        def show(assets: Sequence[Asset]) -> list[dict[str, Any]]:
            return [
                {
                    "id": visible.asset.pk,
                    "visible": visible,
                    "standing": standing(visible.asset),
                    "url": asset_url(self.admin_site, "change", visible.asset),
                    "preview_url": asset_url(self.admin_site, "preview", visible.asset),
                }
                for visible in visible_assets(request, assets)
            ]

        tabs = {"all": Asset.objects.all(), "pending": unfinished_assets(), "skipped": troubled_assets()}
        tab = request.GET["show"] if request.GET.get("show") in tabs else "all"
        return self.page(
            request,
            "assets",
            "Assets",
            tabs=tabs,
            tab=tab,
            **_newest_first(request, with_contents(tabs[tab]), show),
        )

    def asset_view(self, request: HttpRequest, asset_id: int) -> HttpResponse:
        visible = _visible_or_404(request, asset_id)
        return self.page(
            request,
            "asset",
            visible.title,
            visible=visible,
            panel=render_panel(request, self.admin_site, visible.asset),
        )

    def panel_view(self, request: HttpRequest, asset_id: int) -> HttpResponse:
        return HttpResponse(render_panel(request, self.admin_site, _visible_or_404(request, asset_id).asset))

    def preview_view(self, request: HttpRequest, asset_id: int) -> HttpResponse:
        preview = get_object_or_404(Preview, content=_visible_or_404(request, asset_id).asset.content_id or 0)
        return HttpResponse(bytes(preview.jpeg), content_type="image/jpeg")


def _visible_or_404(request: HttpRequest, asset_id: int) -> Visible:
    for visible in visible_assets(request, with_contents(Asset.objects.filter(pk=asset_id))):
        return visible
    raise Http404("No such asset.")


class FamilyAdmin(_ReadOnlyPages):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.list_view, "changelist"),
            self.route("<int:family_id>/", self.family_view, "change"),
        ]

    def list_view(self, request: HttpRequest) -> HttpResponse:
        def show(families: Sequence[Family]) -> list[dict[str, Any]]:
            members = defaultdict(list)
            in_order = with_contents(Asset.objects.filter(content__family__in=families)).order_by("pk")
            for visible in visible_assets(request, in_order):
                if content := visible.asset.content:
                    members[content.family_id].append((visible, content.placement()))
            for seen in members.values():
                seen.sort(key=lambda member: (member[1].parent is not None, not member[1].has_children))
            return [
                {
                    "id": family.pk,
                    "title": seen[0][0].title,
                    "files": len(seen),
                    "trees": len({place.root for _, place in seen}),
                    "previews": [
                        asset_url(self.admin_site, "preview", one.asset)
                        for one, _ in seen[:_THUMBNAILS_IN_A_ROW]
                    ],
                }
                for family in families
                if (seen := members[family.pk])
            ]

        return self.page(
            request, "families", "Families", **_newest_first(request, Family.objects.all(), show)
        )

    def family_view(self, request: HttpRequest, family_id: int) -> HttpResponse:
        trees = forest_of(request, self.admin_site, Content.objects.filter(family=family_id))
        if not trees:
            raise Http404("No such family.")
        return self.page(request, "family", f"Family {family_id}", trees=trees)
