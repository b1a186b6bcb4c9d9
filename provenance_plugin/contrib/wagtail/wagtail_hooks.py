from typing import Any

from django.contrib.auth.models import Permission
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLResolver, include, path, reverse
from django.urls.resolvers import RoutePattern
from django.utils.translation import gettext_lazy as _
from wagtail import hooks
from wagtail.admin.menu import Menu, MenuItem, SubmenuMenuItem

from ...permissions import DECIDE, VIEW
from ...web.workspace.host_pages import append_panels, render_panels
from ...web.workspace.request import WorkspaceRequest
from ...web.workspace.routes import SECTIONS, urls_of
from .shell import SHELL

_EDIT_PAGE = "provenance_image_edit"
_PAGES = (
    (_("Collection"), "collection_changelist", "tasks", VIEW),
    (_("Families"), "family_changelist", "site", VIEW),
    (_("Assets"), "asset_changelist", "image", VIEW),
    (_("Search by picture"), "asset_search", "search", VIEW),
    (_("Corrections"), "correction_changelist", "edit", VIEW),
    (_("Flags"), "flag_changelist", "warning", DECIDE),
    (_("Cases"), "case_changelist", "lock", DECIDE),
    (_("Status"), "asset_status", "info-circle", VIEW),
)


class _PermittedItem(MenuItem):  # type: ignore[misc]
    def __init__(self, label: Any, page: str, icon: str, permission: str, order: int) -> None:
        super().__init__(label, reverse(SHELL.prefix + page), icon_name=icon, order=order)
        self._permissions = [VIEW, permission]

    def is_shown(self, request: HttpRequest) -> bool:
        return request.user.has_perms(self._permissions)


def _edit_page(request: HttpRequest, image_id: int) -> HttpResponse:
    """Adds the panel to whichever view would have answered: Wagtail's, or one that the project put first.

    That page has no hook, and overriding its template would depend on the order of the apps.
    """
    from wagtail.admin.urls import urlpatterns  # which is made from these hooks

    others = [pattern for pattern in urlpatterns if getattr(pattern, "name", None) != _EDIT_PAGE]
    view, arguments, options = URLResolver(RoutePattern(""), others).resolve(f"images/{image_id}/")
    response = view(request, *arguments, **options)
    image = (getattr(response, "context_data", None) or {}).get("image")
    if image and (panels := render_panels(WorkspaceRequest(request, SHELL), image)):
        append_panels(response, panels, "provenance_plugin/wagtail/image_edit.html")
    return response


def _urls() -> list[Any]:
    sections = [path(f"{section}/", include(urls_of(section, SHELL))) for section in SECTIONS]
    return [
        path("provenance/", include((sections, SHELL.namespace))),
        path("images/<int:image_id>/", _edit_page, name=_EDIT_PAGE),
    ]


def _menu() -> SubmenuMenuItem:
    items = [_PermittedItem(*page, order) for order, page in enumerate(_PAGES)]
    return SubmenuMenuItem("Provenance", Menu(items=items), icon_name="site", order=310)


def _permissions() -> QuerySet[Permission]:
    return Permission.objects.filter(content_type__app_label="provenance_plugin")


hooks.register("register_admin_urls", _urls, order=-1)  # ahead of Wagtail's own route to the edit page
hooks.register("register_admin_menu_item", _menu)
hooks.register("register_permissions", _permissions)
