from django import template
from django.db.models import Model
from django.db.models.fields.files import FieldFile

from ..workspace.desk import Desk
from ..workspace.embedding import render_panels
from ..workspace.frames import main_frame

register = template.Library()


@register.simple_tag(takes_context=True)
def lineage_panel(context: template.Context, subject: Model | FieldFile | None) -> str:
    """For a row or one of its files. Empty for a user who may not see it in the workspace."""
    request, frame = getattr(context, "request", None) or context.get("request"), main_frame()
    if request is None or frame is None or not subject:
        return ""
    if isinstance(subject, FieldFile):
        return render_panels(Desk(request, frame), subject.instance, subject.field.name)
    return render_panels(Desk(request, frame), subject)
