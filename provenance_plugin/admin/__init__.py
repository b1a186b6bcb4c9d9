"""Mounts the workspace in Django's admin, and brings lineage to the host's own pages there."""

from django.contrib import admin

from ..display.shells import shells
from ..models import Asset, Case, Collection, Correction, Family, Flag
from .mixin import LineageAdminMixin
from .sections import Section, guard_forms, shell_of

__all__ = ["LineageAdminMixin", "guard_forms", "register"]


def register(site: admin.AdminSite) -> None:
    """Add the workspace to an admin site. The default site has it already."""
    site.register([Collection, Family, Asset, Correction, Flag, Case], Section)
    shells.append(shell_of(site))


register(admin.site)
