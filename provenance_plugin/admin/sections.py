from functools import partial
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern

from ..display.shells import AdminShell
from ..permissions import VIEW
from ..web.workspace.form_urls import form_path
from ..web.workspace.routes import SECTIONS, urls_of
from .delete_page import delete_page


def shell_of(site: admin.AdminSite) -> AdminShell:
    return AdminShell(
        site.name, "provenance_plugin/admin/shell.html", site.each_context, partial(delete_page, site)
    )


def guard_forms(site: admin.AdminSite, urls: list[URLPattern]) -> list[URLPattern]:
    """Makes the forms of a `ModelAdmin`'s routes safe to send twice, and keeps them through a sign-in."""
    return [
        form_path(str(url.pattern), url.callback, url.name, shell_of(site), site.admin_view) for url in urls
    ]


class Section(admin.ModelAdmin):  # type: ignore[type-arg]
    """Gives one section of the workspace an entry in the admin's index, and none of the stock views."""

    def get_urls(self) -> list[URLPattern]:
        return urls_of(str(self.opts.model_name), shell_of(self.admin_site), self.admin_site.admin_view)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(VIEW)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perms([VIEW, SECTIONS[str(self.opts.model_name)][0].permission])

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
