from dataclasses import replace
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from ....display.wording import encoding_in_words
from ....engine.core.declarations import resolve
from ....engine.core.records import Declaration
from ....models import Asset, Content, Correction, Preview, Standing
from ....services.cases.visibility import visible_flags
from ....services.compare import compare
from ....services.corrections import visible_corrections
from ....services.visibility import Visible
from ....sources import EXHIBITS
from ..panels import render_panel
from ..request import WorkspaceRequest, as_id

_SEARCHED_AT_ONCE = 100_000  # ids, as no index finds a part of a name
_MOST_LISTED = 50


def asset_list(workspace: WorkspaceRequest) -> HttpResponse:
    query = workspace.request.GET
    standing, words = query.get("standing", ""), query.get("q", "").replace("\0", "").strip()
    assets = Asset.objects.select_related("content").exclude(source=EXHIBITS.label)
    assets = (
        assets.standing(standing)
        if standing in Standing.values
        else assets.exclude(standing=Standing.NOT_A_PICTURE)
    )
    lowest = 0
    if words:
        highest = as_id(query.get("before")) or Asset.objects.aggregate(top=Max("pk", default=0))["top"]
        lowest = max(0, highest - _SEARCHED_AT_ONCE)
        assets = assets.filter(name__icontains=words, pk__gte=lowest)
    page = workspace.paged(assets, workspace.visibility.among)
    page = replace(page, before=page.before or lowest or None)
    kept = workspace.ticked()
    return workspace.page(
        "assets",
        "Assets",
        tab="assets",
        page=page,
        kept=kept,
        rows=[*kept, *(row for row in page.rows if row not in kept)],
        standings=Standing.choices[:-1],
        standing=standing,
        words=words,
    )


def asset_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    visible = workspace.asset(key)
    context: dict[str, Any] = {}
    if content := visible.asset.content:
        made = Correction.objects.in_force_on([content.digest]).order_by("-pk")[:_MOST_LISTED]
        context["corrections"] = visible_corrections(list(made), workspace.visibility).values()
        context["encoding"] = encoding_in_words(content.encoding)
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
    jpeg = get_object_or_404(Preview, pk=workspace.asset(key).asset.content_id or 0).jpeg
    return HttpResponse(bytes(jpeg), content_type="image/jpeg")


def comparison(workspace: WorkspaceRequest) -> HttpResponse:
    ticked = workspace.ticked()
    if len(ticked) != 2 or not all(visible.asset.content for visible in ticked):
        return workspace.refused(
            "Tick exactly two analysed files to compare.", workspace.back(workspace.url("asset_changelist"))
        )
    first, second = ticked
    return workspace.page(
        "compare",
        f"{first.title} and {second.title}",
        tab="assets",
        comparison=compare(first, second, workspace.visibility),
        first_image=workspace.url("asset_preview", first.asset.pk),
        second_image=workspace.url("asset_preview", second.asset.pk),
    )
