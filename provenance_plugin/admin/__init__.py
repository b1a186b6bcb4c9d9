"""The plugin's own admin pages, and the mixin that brings lineage to the host's."""

from django.contrib import admin

from ..models import Asset, Family
from .mixin import LineageAdminMixin
from .pages import AssetAdmin, FamilyAdmin

__all__ = ["LineageAdminMixin", "register"]


def register(site: admin.AdminSite) -> None:
    """Add the pages to an admin site. The default site has them already."""
    site.register(Asset, AssetAdmin)
    site.register(Family, FamilyAdmin)


register(admin.site)
