from django.contrib import admin
from django.urls import include, path
from django.utils.translation import gettext_lazy as _

from .library.views import download, home

admin.site.site_header = admin.site.site_title = _("Asset library")
admin.site.site_url = None

urlpatterns = [
    path("", admin.site.admin_view(home)),
    path("admin/", admin.site.urls),
    path("api/", include("provenance_plugin.rest.urls")),
    path("media/<path:name>", admin.site.admin_view(download)),
]
