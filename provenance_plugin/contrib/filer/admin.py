"""Adds the lineage panel to filer's pages for files and images."""

from django.contrib import admin
from filer.admin import File, Image  # importing this registers them

from ...admin import LineageAdminMixin

for model in (File, Image):
    if admin.site.is_registered(model) and not isinstance(
        theirs := admin.site.get_model_admin(model), LineageAdminMixin
    ):
        admin.site.unregister(model)
        admin.site.register(model, type(type(theirs).__name__, (LineageAdminMixin, type(theirs)), {}))
