from typing import Any

from django.contrib import admin
from django.db import connections
from django.db.models import IntegerField, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Cast, Replace
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from ..models import Asset, Standing
from ..sources import FieldSource, sources_of

_COUNTED_BY_JOIN = 100_000


class LineageFilter(admin.SimpleListFilter):
    title = _("lineage")
    parameter_name = "lineage"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [choice for choice in Standing.choices if choice[0] != Standing.NOT_A_PICTURE]

    def queryset(self, request: HttpRequest, rows: QuerySet[Any]) -> QuerySet[Any]:
        if (standing := self.value()) not in Standing.values:
            return rows
        wanted = Q(pk__in=[])
        for source in sources_of(rows.model):
            wanted |= Q((f"{source.model._meta.pk.name}__in", _keys(source, str(standing), rows.db)))
        return rows.filter(wanted)


def quick_count(request: HttpRequest, rows: QuerySet[Any]) -> int | None:
    """Of a very long list that only our filter narrows, from our index alone.

    It is too high by any rows that were deleted with no signal since the last scan.
    """
    standing, sources = request.GET.get(LineageFilter.parameter_name), sources_of(rows.model)
    only_ours = len(rows.query.where.children) == len(sources) == 1
    if standing not in Standing.values or not only_ours or rows.model is not sources[0].model:
        return None
    count = Asset.objects.standing(standing).filter(source=sources[0].label).count()
    return count if count > _COUNTED_BY_JOIN else None


def _keys(source: FieldSource, standing: str, host_database: str) -> Any:
    """We hold the host's keys as text."""
    assets = Asset.objects.standing(standing).filter(source=source.label)
    if assets.db != host_database:
        return list(assets.values_list("object_id", flat=True))
    key: Any = source.model._meta.pk
    while key.is_relation:
        key = key.target_field
    if isinstance(key, IntegerField):
        return assets.values("object_number")
    if isinstance(key, UUIDField) and not connections[assets.db].features.has_native_uuid_field:
        return assets.values(key=Replace("object_id", Value("-"), Value("")))
    return assets.values(key=Cast("object_id", key))
