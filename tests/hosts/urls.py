from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("cms/", include("wagtail.admin.urls")),
    path("api/", include("provenance_plugin.rest.urls")),
    path("", include("filer.server.urls")),
]
