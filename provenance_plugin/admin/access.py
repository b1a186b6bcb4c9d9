"""Who may see an asset: exactly those whom the host's own admin shows it to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.admin.sites import all_sites
from django.contrib.admin.utils import quote
from django.contrib.auth import get_permission_codename
from django.db.models import Model
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from ..models import Asset
from ..sources import Source, sources

VIEW_PERMISSION = "provenance_plugin.view_asset"


@dataclass(frozen=True)
class Visible:
    asset: Asset
    title: str
    host_url: str  # of its page in the host's admin, if it has one


def visible_assets(request: HttpRequest, assets: Iterable[Asset]) -> list[Visible]:
    """In the order given."""
    assets = list(assets)
    object_ids = defaultdict(list)
    for asset in assets:
        object_ids[asset.source].append(asset.object_id)
    seen = {
        (label, source.object_id(row)): (str(row), url)
        for label, source in sources().items()
        if label in object_ids
        for row, url in _visible_rows(request, source, object_ids[label])
    }
    return [
        Visible(asset, *seen[key]) for asset in assets if (key := (asset.source, asset.object_id)) in seen
    ]


def _visible_rows(request: HttpRequest, source: Source, object_ids: list[str]) -> Iterator[tuple[Model, str]]:
    options = source.model._meta
    among = {f"{options.pk.name}__in": object_ids}
    admins = [
        (site, host)
        for site in all_sites
        for model, host in site._registry.items()
        if issubclass(model, source.model)
    ]
    for site, host in admins:
        if site.has_permission(request) and host.has_view_or_change_permission(request):
            for row in host.get_queryset(request).filter(**among):
                if host.has_view_or_change_permission(request, row):
                    yield row, _change_url(site, host, row)
    if not admins:
        permissions = (
            f"{options.app_label}.{get_permission_codename(action, options)}" for action in ("view", "change")
        )
        if any(request.user.has_perm(permission) for permission in permissions):
            yield from ((row, "") for row in source.model._default_manager.filter(**among))


def _change_url(site: AdminSite, host: "ModelAdmin[Any]", row: Model) -> str:
    try:
        return reverse(
            f"{site.name}:{host.opts.app_label}_{host.opts.model_name}_change", args=[quote(row.pk)]
        )
    except NoReverseMatch:
        return ""
