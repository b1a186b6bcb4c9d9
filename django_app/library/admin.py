from django.contrib import admin, messages
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from provenance_plugin.admin import LineageAdminMixin, guard_forms

from .forms import UploadForm
from .models import Collection, Picture

_NAMES_CHARACTERS = 600  # of the files that one message lists


@admin.register(Collection)
class CollectionAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    search_fields = ["name"]

    def get_urls(self) -> list[URLPattern]:
        return guard_forms(self.admin_site, super().get_urls())


@admin.register(Picture)
class PictureAdmin(LineageAdminMixin, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["title", "collection", "credit", "rights_holder"]
    list_filter = ["collection", "added_at"]
    list_select_related = ["collection"]
    list_per_page = 50
    search_fields = ["title", "credit", "rights_holder"]

    def get_urls(self) -> list[URLPattern]:
        upload = path("upload/", self.admin_site.admin_view(self.upload_view), name="library_picture_upload")
        return guard_forms(self.admin_site, [upload, *super().get_urls()])

    def upload_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        # The admin's own field comes with the button that adds a collection.
        if collection := self.formfield_for_dbfield(Picture._meta.get_field("collection"), request):
            form.fields["collection"] = collection
        if form.is_valid():
            return self._after_upload(request, *form.save())
        context = {
            **self.admin_site.each_context(request),
            "title": _("Upload files"),
            "opts": self.opts,
            "adminform": AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
            "media": self.media + form.media,
            "has_view_permission": self.has_view_or_change_permission(request),
        }
        return TemplateResponse(request, "admin/library/picture/upload.html", context)

    def _after_upload(
        self, request: HttpRequest, pictures: list[Picture], left_out: dict[str, list[str]]
    ) -> HttpResponse:
        for picture in pictures:
            self.log_addition(request, picture, [{"added": {}}])
        if count := len(pictures):
            done = ngettext("Uploaded %(count)d file.", "Uploaded %(count)d files.", count)
            self.message_user(request, done % {"count": count})
        for cause, names in left_out.items():
            problem = ngettext(
                "%(count)d file was not stored (%(cause)s): %(names)s",
                "%(count)d files were not stored (%(cause)s): %(names)s",
                len(names),
            )
            listed = Truncator(", ".join(names)).chars(_NAMES_CHARACTERS)
            self.message_user(
                request, problem % {"count": len(names), "cause": cause, "names": listed}, messages.ERROR
            )
        if not pictures or not self.has_view_or_change_permission(request):
            return redirect("admin:library_picture_upload")
        if len(pictures) == 1:
            return redirect("admin:library_picture_change", pictures[0].pk)
        return redirect("admin:library_picture_changelist")
