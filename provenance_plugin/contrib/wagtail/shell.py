from collections.abc import Sequence

from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from wagtail.images import get_image_model

from ...display.shells import AdminShell, DeletePage


def _delete_page(request: HttpRequest, model: type[Model], keys: Sequence[str]) -> DeletePage | None:
    """Wagtail's page sets apart the images that the user may not delete."""
    if model is not get_image_model():
        return None
    url = reverse("wagtail_bulk_action", args=[model._meta.app_label, model._meta.model_name, "delete"])
    back = reverse(f"{SHELL.prefix}collection_hand_over")
    return DeletePage(url, "get", [("next", back), *(("id", key) for key in keys)])


SHELL = AdminShell("provenance_wagtail", "provenance_plugin/wagtail/shell.html", delete_page=_delete_page)
