from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import Max
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from ....display.wording import encoding_in_words, size_in_words
from ....engine.core.declarations import resolve
from ....engine.core.records import Declaration
from ....models import Asset, Content, Picture, Preview, Standing
from ....models.library import AssetQuerySet
from ....services.cases.visibility import visible_flags
from ....services.corrections import actions_on
from ....services.titles import TitleSearch
from ....services.uses import uses_in, uses_of
from ....services.visibility import Visible
from ....sources import EXHIBITS
from ...pagination import Page
from ..compared import comparison_context
from ..panels import render_panel
from ..request import WorkspaceRequest, as_id
from ..standings import standing_in_words, table_rows
from ..use_cards import use_cards

_SEARCHED_AT_ONCE = 100_000  # ids, as no index finds a part of a name
_MOST_LISTED = 50
_MOST_REFRESHED = 300  # as in standings.js


class _Place(forms.Form):
    page = forms.IntegerField(required=False)
    seconds = forms.FloatField(required=False)


def asset_list(workspace: WorkspaceRequest) -> HttpResponse:
    query = workspace.request.GET
    standing, words = query.get("standing", ""), query.get("q", "").replace("\0", "").strip()
    assets = Asset.objects.select_related("content").exclude(source=EXHIBITS.label)
    assets = (
        assets.standing(standing)
        if standing in Standing.values
        else assets.exclude(standing=Standing.NOT_A_PICTURE)
    )
    page = _found(workspace, assets, words) if words else workspace.paged(assets, workspace.visibility.among)
    return workspace.page(
        "assets",
        _("Assets"),
        tab="assets",
        page=page,
        rows=table_rows(workspace, page),
        standings=[choice for choice in Standing.choices if choice[0] != Standing.NOT_A_PICTURE],
        standing=standing,
        words=words,
    )


def _found(workspace: WorkspaceRequest, assets: AssetQuerySet, words: str) -> Page[Visible]:
    before = as_id(workspace.request.GET.get("before"))
    highest = before - 1 if before else Asset.objects.aggregate(top=Max("pk", default=0))["top"]
    lowest = max(0, highest - _SEARCHED_AT_ONCE)
    search = TitleSearch(words, workspace.visibility)
    page = workspace.paged(search.candidates(assets.filter(pk__range=(lowest, highest))), search.matches)
    return replace(page, before=page.before or lowest or None)


def standings(workspace: WorkspaceRequest) -> HttpResponse:
    """For standings.js. Leaves out the assets that are gone or hidden."""
    ids = workspace.request.GET.get("asset", "").split(",")[:_MOST_REFRESHED]
    assets = [
        visible.asset for visible in workspace.visibility.by_id(as_id(key) or 0 for key in ids).values()
    ]
    return JsonResponse(
        {
            asset.pk: {
                "words": standing_in_words(asset, with_reason=False),
                "withReason": standing_in_words(asset, with_reason=True),
                "waiting": not asset.is_settled,
                "preview": workspace.url("asset_preview", asset.pk) if asset.content_id else None,
            }
            for asset in assets
        }
    )


def asset_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    visible, visibility = workspace.asset(key), workspace.visibility
    context: dict[str, Any] = {"corrections": actions_on([visible.asset], visibility)}
    if content := visible.asset.content:
        context["encoding"] = encoding_in_words(content.encoding)
        context["size"] = size_in_words((content.width, content.height))
        context["used_in"] = use_cards(workspace, visible, uses_of(visible, visibility), "used-in")
        context["contains"] = use_cards(workspace, visible, uses_in(visible, visibility), "contains")
        context |= _declared(workspace, content)
    if workspace.may_decide:
        flags = visible.asset.flags.order_by("-pk")[:_MOST_LISTED]
        context["flags"] = visible_flags(list(flags), workspace.visibility).values()
    return workspace.page(
        "asset",
        visible.title,
        tab="assets",
        visible=visible,
        panel=render_panel(workspace, visible.asset),
        **context,
    )


def _declared(workspace: WorkspaceRequest, content: Content) -> dict[str, list[Visible]]:
    """What its metadata refers to beyond what the forest shows."""
    own = Declaration.from_json(content.declaration)
    named = Content.objects.filter(aliases__name__in=[*own.parent_ids, *own.part_ids])[:_MOST_LISTED]
    declarations = {other.digest: Declaration.from_json(other.declaration) for other in named}
    if not (found := resolve(declarations | {content.digest: own}).get(content.digest)):
        return {}
    place = content.placement()
    is_explained = place.declared_parent or any(part.donor in found.parents for part in place.components)
    strangers = [] if is_explained else found.parents
    holders = workspace.visibility.holders([*strangers, *found.parts])
    return {
        name: [holders[digest][0] for digest in digests if digest in holders]
        for name, digests in {"declared_strangers": strangers, "declared_parts": found.parts}.items()
    }


def panel(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    return HttpResponse(render_panel(workspace, workspace.asset(key).asset))


def preview(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    """Of the whole file, or of the page or second that the query names."""
    content, place = workspace.asset(key).asset.content_id or 0, _Place(workspace.request.GET)
    if not place.is_valid():
        raise Http404("No such page or second.")
    if place.has_changed():
        pictures = Picture.objects.filter(content=content, region__isnull=True, **place.cleaned_data)
        previews = Preview.objects.filter(picture__in=pictures)
    else:
        previews = Preview.objects.filter(pk=content)
    return HttpResponse(bytes(get_object_or_404(previews[:1]).jpeg), content_type="image/jpeg")


def choose_two(workspace: WorkspaceRequest, ticked: list[Visible]) -> HttpResponse:
    """Two rows of a model with several file fields hold more than two files."""
    choices = [visible for visible in ticked if visible.asset.content_id]
    same_field = [visible for visible in choices if visible.asset.source == choices[0].asset.source]
    suggested = same_field if len(same_field) == 2 else []
    return workspace.page("choose_two", _("Compare"), tab="assets", choices=choices, suggested=suggested)


def comparison(workspace: WorkspaceRequest) -> HttpResponse:
    ticked = workspace.ticked()
    if len(ticked) > 2:
        return choose_two(workspace, ticked)
    if len(ticked) != 2 or not all(visible.asset.content for visible in ticked):
        return workspace.refused(
            _("Tick exactly two analysed files to compare."),
            workspace.back(workspace.url("asset_changelist")),
        )
    first, second = ticked
    return workspace.page(
        "compare",
        _("%(first)s and %(second)s") % {"first": first.title, "second": second.title},
        tab="assets",
        **comparison_context(workspace, first, second),
    )
