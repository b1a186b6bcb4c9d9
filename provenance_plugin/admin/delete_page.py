from collections.abc import Sequence

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse

from ..display.shells import DeletePage

_ACTION = "delete_selected"


def delete_page(
    site: admin.AdminSite, request: HttpRequest, model: type[Model], keys: Sequence[str]
) -> DeletePage | None:
    """The form lacks the field by which Django's page confirms, so sending it deletes nothing."""
    if not site.is_registered(model) or _ACTION not in site.get_model_admin(model).get_actions(request):
        return None
    url = reverse(f"{site.name}:{model._meta.app_label}_{model._meta.model_name}_changelist")
    ticks = [(ACTION_CHECKBOX_NAME, key) for key in keys]
    return DeletePage(url, "post", [("action", _ACTION), ("index", "0"), *ticks])
