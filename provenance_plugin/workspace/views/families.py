from functools import partial

from django.http import Http404, HttpResponse

from ...exports import FORMATS
from ...families import visible_families
from ...models import Content, Family
from ..desk import Desk, as_id
from ..panels import forest_of


def family_list(desk: Desk) -> HttpResponse:
    page = desk.paged(Family.objects.all(), partial(visible_families, sight=desk.sight))
    return desk.page("families", "Families", tab="families", page=page, formats=FORMATS)


def family_page(desk: Desk, key: int) -> HttpResponse:
    family = Content.objects.filter(family=key)
    trees, _ = forest_of(desk, family, current=as_id(desk.request.GET.get("current")))
    if not trees:
        raise Http404("No such family.")
    return desk.page(
        "family",
        f"Family {key}",
        tab="families",
        key=key,
        wide=True,
        trees=trees,
        updating=family.unfinished().exists(),
        formats=FORMATS,
        compare_url=desk.url("asset_compare"),
    )
