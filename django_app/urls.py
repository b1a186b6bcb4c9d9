from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from .library.views import download

admin.site.site_header = admin.site.site_title = "Asset library"
admin.site.site_url = None

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:provenance_plugin_family_changelist")),
    path("admin/", admin.site.urls),
    path("api/", include("provenance_plugin.rest.urls")),
    path("media/<path:name>", admin.site.admin_view(download)),
]
