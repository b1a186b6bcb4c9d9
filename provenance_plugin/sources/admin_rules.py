"""Which rows of a model the host's own Django admin shows to a user."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.admin import ModelAdmin
from django.contrib.admin.sites import all_sites
from django.contrib.admin.utils import quote
from django.contrib.auth import get_permission_codename
from django.contrib.contenttypes.fields import GenericForeignKey
from django.contrib.contenttypes.models import ContentType
from django.db.models import ForeignKey, Model, QuerySet
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

type Admin = "ModelAdmin[Any]"
Row = tuple[Model, str]  # with the address of the page that shows it, if there is one


def rows_shown_to(request: HttpRequest, model: type[Model], keys: Collection[str]) -> Iterator[Row]:
    """Those that an admin of the model shows, or an inline on the page of a parent that the user may open.

    A model that no admin mentions follows its own permissions. If it is an inline, its permissions say only
    that the user may see some of its rows, so a row for which no parent has a rule is for superusers alone.
    """
    admins = [
        host for site in sorted(all_sites, key=lambda site: site.name) for host in site._registry.values()
    ]
    own = [host for host in admins if issubclass(host.model, model)]
    unseen = {model._meta.pk.to_python(key) for key in keys}
    for host in own:
        for row in _viewable(request, host, **_among(model, unseen)):
            unseen.discard(getattr(row, model._meta.pk.attname))
            yield row, _change_url(host, row)
    if not unseen:
        return

    links = [link for host in admins for link in _links(model, host)]
    without_rule = set(unseen)
    for link in links:
        parents = link.parent_keys(unseen)
        without_rule -= parents.keys()
        yield from link.rows_shown_to(request, parents)

    if own:
        return
    if links or any(_lists_inline(host, model) for host in admins):
        allowed = getattr(request.user, "is_superuser", False)
    else:
        options = model._meta
        codenames = (get_permission_codename(action, options) for action in ("view", "change"))
        allowed = any(request.user.has_perm(f"{options.app_label}.{codename}") for codename in codenames)
    if allowed:
        yield from ((row, "") for row in model._default_manager.filter(pk__in=without_rule))


@dataclass(frozen=True)
class _Link:
    """A way in which rows of `model` may be inlines on the pages of `host`."""

    model: type[Model]
    host: Admin
    rows: QuerySet[Any]  # those that the field can point at the host's model
    column: str
    parent_field: str

    def parent_keys(self, keys: Collection[Any]) -> dict[Any, Any]:
        rows = self.rows.filter(**_among(self.model, keys), **{f"{self.column}__isnull": False})
        return dict(rows.values_list(self.model._meta.pk.attname, self.column))

    def rows_shown_to(self, request: HttpRequest, parents: dict[Any, Any]) -> Iterator[Row]:
        for parent in _viewable(request, self.host, **{f"{self.parent_field}__in": set(parents.values())}):
            for inline in self.host.get_inline_instances(request, parent):
                if issubclass(inline.model, self.model) and inline.has_view_or_change_permission(
                    request, parent
                ):
                    # The formset knows which field leads to the parent, and the host's may narrow it further.
                    formset = inline.get_formset(request, parent)
                    rows = formset(instance=parent, queryset=inline.get_queryset(request)).get_queryset()
                    url = _change_url(self.host, parent)
                    yield from (
                        (row, url) for row in rows if getattr(row, self.model._meta.pk.attname) in parents
                    )


def _links(model: type[Model], host: Admin) -> Iterator[_Link]:
    """An admin that picks its inlines for each request may show any model that points at its own."""
    picks_inlines = any(
        getattr(type(host), name) is not getattr(ModelAdmin, name)
        for name in ("get_inlines", "get_inline_instances")
    )
    listed = {inline.model for inline in host.inlines if issubclass(inline.model, model)}
    for child in listed | ({model} if picks_inlines else set()):
        rows = child._base_manager.all()
        for field in (*child._meta.fields, *child._meta.private_fields):
            if isinstance(field, GenericForeignKey):
                kinds = [
                    ContentType.objects.get_for_model(host.model, concrete) for concrete in (True, False)
                ]
                yield _Link(
                    model, host, rows.filter(**{f"{field.ct_field}__in": kinds}), field.fk_field, "pk"
                )
            elif isinstance(field, ForeignKey) and _can_be(host.model, field.related_model):
                yield _Link(model, host, rows, field.attname, field.target_field.name)


def _can_be(model: type[Model], target: Any) -> bool:
    return issubclass(model, target._meta.concrete_model)


def _lists_inline(holder: Any, model: type[Model]) -> bool:
    """At any depth, as packages such as django-nested-admin give inlines their own."""
    inlines: Iterable[Any] = getattr(holder, "inlines", ())
    return any(issubclass(inline.model, model) or _lists_inline(inline, model) for inline in inlines)


def _among(model: type[Model], keys: Collection[Any]) -> dict[str, Any]:
    """A subclass may have a key of its own, so the filter names this model's."""
    return {f"{model._meta.pk.name}__in": list(keys)}


def _viewable(request: HttpRequest, host: Admin, **among: Any) -> list[Model]:
    if not (host.admin_site.has_permission(request) and host.has_view_or_change_permission(request)):
        return []
    rows = host.get_queryset(request).filter(**among)
    return [row for row in rows if host.has_view_or_change_permission(request, row)]


def _change_url(host: Admin, row: Model) -> str:
    page = f"{host.admin_site.name}:{host.opts.app_label}_{host.opts.model_name}_change"
    try:
        return reverse(page, args=[quote(row.pk)])
    except NoReverseMatch:
        return ""
