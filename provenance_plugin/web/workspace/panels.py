"""Turns stored placements into what one viewer may see of them."""

from collections.abc import Collection
from itertools import islice

from django.utils.safestring import SafeString

from ...display.forest import Card, Node, draw_forest
from ...display.wording import reason_in_words
from ...engine.core.kinship import Placements, ancestors_of, head_of
from ...engine.core.records import Digest
from ...models import Asset, Standing
from ...models.library import ContentQuerySet
from ...services.forests import family_of, neighbours_of
from ...services.visibility import Visible, field_name_of
from ...services.worklists.advice import best_versions, version_of
from .request import WorkspaceRequest

_LARGEST_PANEL = 24  # files; a larger family shows only the file's own line
_CHILDREN_SHOWN = 8


def forest_of(
    workspace: WorkspaceRequest,
    family: ContentQuerySet,
    current: int | None = None,
    around: Digest | None = None,
) -> tuple[list[list[Node]], bool]:
    """The trees, empty if the viewer may see none of `family`; and whether any of it was left out."""
    placements = family.placements()
    everything = neighbours_of(family) | placements
    drawn: Collection[Digest] = placements
    if around in placements and len(placements) > _LARGEST_PANEL:
        drawn = _line_of(around, placements)
    donors = {part.donor for digest in drawn for part in placements[digest].components} & everything.keys()
    composites = {
        digest
        for digest, place in everything.items()
        if any(part.donor in drawn for part in place.components)
    }
    runners_up = {placements[digest].runner_up or digest for digest in drawn}
    holders = workspace.visibility.holders({*drawn, *donors, *composites, *runners_up} & everything.keys())
    in_family = [visible for digest in placements for visible in holders.get(digest, ())]
    best = best_versions(in_family, placements) if len(drawn) == len(placements) else set()
    cards = {
        digest: [card_of(workspace, visible, current, digest in best) for visible in found]
        for digest, found in holders.items()
    }
    part = {digest: placements[digest] for digest in drawn}
    return draw_forest(part, cards, everything), len(part) < len(placements)


def _line_of(digest: Digest, placements: Placements) -> Collection[Digest]:
    head = head_of(digest, placements)
    children = (other for other, place in sorted(placements.items()) if place.parent == head)
    return {digest, head, *ancestors_of(head, placements), *islice(children, _CHILDREN_SHOWN)}


def card_of(
    workspace: WorkspaceRequest, visible: Visible, current: int | None, is_best: bool = False
) -> Card:
    content, key = visible.content, visible.asset.pk
    return Card(
        title=visible.title,
        size=(content.width, content.height),
        credit=visible.credit,
        image_url=workspace.url("asset_preview", key),
        url=workspace.url("asset_change", key),
        asset_id=key,
        current=key == current,
        is_best=is_best,
    )


def render_panel(workspace: WorkspaceRequest, asset: Asset) -> SafeString:
    """The caller has checked that the viewer may see `asset`."""
    trees: list[list[Node]] = []
    abridged = False
    if (content := asset.content) and asset.shown_standing != Standing.PENDING:
        trees, abridged = forest_of(workspace, family_of(content), asset.pk, content.digest)
    has_uses = any(node.current and (node.donors or node.composites) for tree in trees for node in tree)
    if asset.standing == Standing.ALONE and not has_uses:
        trees = []
    return workspace.fragment(
        "panel",
        asset=asset,
        reason=reason_in_words(asset.trouble),
        field=field_name_of(asset.source),
        trees=trees,
        version=version_of(asset, workspace.visibility) if trees else None,
        abridged=abridged,
        has_uses=has_uses,
        compare_url=workspace.url("asset_compare"),
    )
