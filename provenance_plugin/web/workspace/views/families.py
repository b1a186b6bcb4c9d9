from functools import partial

from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _

from ....models import Content, Family
from ....services.exports import FORMATS
from ....services.families import visible_families
from ..panels import forest_of
from ..request import WorkspaceRequest, as_id


def family_list(workspace: WorkspaceRequest) -> HttpResponse:
    page = workspace.paged(Family.objects.all(), partial(visible_families, visibility=workspace.visibility))
    return workspace.page("families", _("Families"), tab="families", page=page, formats=FORMATS)


def family_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    family = Content.objects.filter(family=key)
    trees, _abridged = forest_of(workspace, family, current=as_id(workspace.request.GET.get("current")))
    if not trees:
        raise Http404("No such family.")
    return workspace.page(
        "family",
        _("Family %(number)d") % {"number": key},
        tab="families",
        key=key,
        wide=True,
        trees=trees,
        updating=family.unfinished().exists(),
        formats=FORMATS,
        compare_url=workspace.url("asset_compare"),
    )
