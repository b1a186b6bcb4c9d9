from django.contrib import admin
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from provenance_plugin.admin import LineageAdminMixin

from .forms import UploadForm
from .models import Collection, Picture


@admin.register(Collection)
class CollectionAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    search_fields = ["name"]


@admin.register(Picture)
class PictureAdmin(LineageAdminMixin, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["title", "collection", "credit", "rights_holder", "added_at"]
    list_filter = ["collection"]
    list_select_related = ["collection"]
    list_per_page = 50
    search_fields = ["title", "credit", "rights_holder"]

    def get_urls(self) -> list[URLPattern]:
        upload = path("upload/", self.admin_site.admin_view(self.upload_view), name="library_picture_upload")
        return [upload, *super().get_urls()]

    def upload_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            pictures = form.save()
            for picture in pictures:
                self.log_addition(request, picture, [{"added": {}}])
            self.message_user(request, f"Uploaded {len(pictures)} file{pluralize(len(pictures))}.")
            if len(pictures) == 1:
                return redirect("admin:library_picture_change", pictures[0].pk)
            return redirect("admin:library_picture_changelist")
        context = {
            **self.admin_site.each_context(request),
            "title": "Upload files",
            "opts": self.opts,
            "adminform": AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
        }
        return TemplateResponse(request, "admin/library/picture/upload.html", context)
