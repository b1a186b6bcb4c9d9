from django.contrib.auth.decorators import permission_required
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404

from .models import Picture


@permission_required("library.view_picture", raise_exception=True)
def download(request: HttpRequest, name: str) -> FileResponse:
    """Always as an attachment: an uploaded page or SVG must not run as part of this site."""
    picture = get_object_or_404(Picture.objects.filter(file=name)[:1])
    return FileResponse(picture.file.open(), as_attachment=True)
