from django.contrib import admin

from provenance_plugin.admin import LineageAdminMixin

from .models import Photo


@admin.register(Photo)
class PhotoAdmin(LineageAdminMixin, admin.ModelAdmin):
    def get_queryset(self, request):
        photos = super().get_queryset(request)
        return photos if request.user.is_superuser else photos.filter(embargoed=False)

    def has_view_permission(self, request, obj=None):
        allowed = request.user.is_superuser or not (obj and obj.restricted)
        return allowed and super().has_view_permission(request, obj)
