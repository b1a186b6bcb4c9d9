"""Mounts the workspace in Django's admin, and brings lineage to the host's own pages there."""

from django.contrib import admin

from ..models import Asset, Case, Decision, Family, Flag
from ..workspace.frames import frames
from .mixin import LineageAdminMixin
from .sections import Section, frame_of

__all__ = ["LineageAdminMixin", "register"]


def register(site: admin.AdminSite) -> None:
    """Add the workspace to an admin site. The default site has it already."""
    site.register([Family, Asset, Decision, Flag, Case], Section)
    frames.append(frame_of(site))


register(admin.site)
