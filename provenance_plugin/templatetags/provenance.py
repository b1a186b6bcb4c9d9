from django import template
from django.db.models import Model
from django.db.models.fields.files import FieldFile

from ..display.shells import main_shell
from ..web.workspace.host_pages import render_panels
from ..web.workspace.request import WorkspaceRequest

register = template.Library()


@register.simple_tag(takes_context=True)
def lineage_panel(context: template.Context, subject: Model | FieldFile | None) -> str:
    """For a row or one of its files. Empty for a user who may not see it in the workspace."""
    request, shell = getattr(context, "request", None) or context.get("request"), main_shell()
    if request is None or shell is None or not subject:
        return ""
    if isinstance(subject, FieldFile):
        return render_panels(WorkspaceRequest(request, shell), subject.instance, subject.field.name)
    return render_panels(WorkspaceRequest(request, shell), subject)
