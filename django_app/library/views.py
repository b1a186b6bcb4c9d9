from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from provenance_plugin.permissions import VIEW

from .models import Picture


def home(request: HttpRequest) -> HttpResponse:
    """Leads to the first page that is of use to this person."""
    pictures = admin.site.get_model_admin(Picture)
    if pictures.has_view_or_change_permission(request):
        page = "provenance_plugin_collection" if request.user.has_perm(VIEW) else "library_picture"
        return redirect(f"admin:{page}_changelist")
    return redirect("admin:library_picture_upload" if pictures.has_add_permission(request) else "admin:index")


def download(request: HttpRequest, name: str) -> FileResponse:
    """Always as an attachment: an uploaded page or SVG must not run as part of this site."""
    if not admin.site.get_model_admin(Picture).has_view_or_change_permission(request):
        raise PermissionDenied
    picture = get_object_or_404(Picture.objects.filter(file=name)[:1])
    try:
        return FileResponse(picture.file.open(), as_attachment=True)
    except FileNotFoundError as error:
        raise Http404 from error
