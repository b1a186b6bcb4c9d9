"""Works out advice from the files that a viewer may see, so that no reason rests on a hidden one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Q

from ...engine.core.kinship import Placements
from ...engine.core.records import Digest
from ...engine.core.worklists import Advice, Tree, Worklist, advise
from ...engine.core.worklists.records import Ground
from ...models import Asset, Content, Standing, WorklistEntry, placements_of
from ...sources import EXHIBITS
from ..visibility import AssetVisibility, Visible
from .holdings import assets_holding, trees_from

_ONE_FOR_EACH_TREE = (Worklist.BEST, Worklist.WEB_COPIES)


@dataclass(frozen=True)
class VisibleAdvice:
    advice: Advice
    file: Visible
    other: Visible | None
    outcome: str


@dataclass(frozen=True)
class Version:
    """How a file stands to the best version in its tree."""

    best: Visible
    is_best: bool  # or has the same pixels
    merits: tuple[Ground, ...]
    shortfalls: tuple[Ground, ...]


def visible_advice(entries: Sequence[WorklistEntry], visibility: AssetVisibility) -> dict[int, VisibleAdvice]:
    """By the entry's id, in order. Leaves out those that do not hold among the files that the viewer sees."""
    assets = Asset.objects.filter(pk__in=[entry.asset_id for entry in entries]).exclude(content=None)
    content_of = dict(assets.values_list("pk", "content"))
    trees, seen = _visible_trees(set(content_of.values()), visibility)
    advice: dict[tuple[str, int], Advice] = {}
    lists = {entry.worklist for entry in entries}
    for tree in {*trees.values()}:
        for one in advise(tree, lists):
            advice[one.worklist, one.holding.key] = one
    shown = {}
    for entry in entries:
        if its_tree := trees.get(content_of.get(entry.asset_id, 0)):
            # Where a tree's best version is hidden, the viewer gets the best of the rest.
            key = its_tree.best.key if entry.worklist in _ONE_FOR_EACH_TREE else entry.asset_id
            if found := advice.get((entry.worklist, key)):
                other = seen[found.other.key] if found.other else None
                shown[entry.pk] = VisibleAdvice(found, seen[key], other, entry.outcome)
    return shown


def version_of(asset: Asset, visibility: AssetVisibility) -> Version | None:
    """None if the viewer sees no other version of its picture."""
    trees, seen = _visible_trees([asset.content_id or 0], visibility)
    for tree in trees.values():
        for stack in tree.stacks.values() if len(tree.stacks) > 1 else ():
            if any(holding.key == asset.pk for holding in stack):
                return Version(
                    seen[tree.best.key], stack[0] is tree.best, tree.merits(), tree.shortfalls(stack[0])
                )
    return None


def best_versions(files: Sequence[Visible], placements: Placements) -> set[Digest]:
    """Those of a family's files that have the pixels of the best of several versions."""
    usable = [visible for visible in files if _is_usable(visible.asset)]
    trees = trees_from((v.asset for v in usable), {v.content.pk: v.content for v in usable}, placements)
    stacks = (tree.stacks[tree.head_of(tree.best)] for tree in trees if len(tree.stacks) > 1)
    return {holding.file.digest for stack in stacks for holding in stack}


def _is_usable(asset: Asset) -> bool:
    """Nothing may rely on a file that is missing, or has just been replaced or deleted."""
    is_there = asset.state != Asset.State.MISSING and asset.shown_standing != Standing.PENDING
    return is_there and asset.source != EXHIBITS.label


def _visible_trees(
    content_ids: Collection[int], visibility: AssetVisibility
) -> tuple[dict[int, Tree], dict[int, Visible]]:
    """The tree of each content of which the viewer sees any part, and its assets by id."""
    families = set(Content.objects.filter(pk__in=content_ids).values_list("family", flat=True)) - {None}
    contents = Content.objects.filter(Q(pk__in=content_ids) | Q(family__in=families)).in_bulk()
    placements = placements_of((content.digest, content.lineage) for content in contents.values())
    root_of = {key: placements[content.digest].root for key, content in contents.items()}
    roots = {root_of.get(key) for key in content_ids}
    contents = {key: content for key, content in contents.items() if root_of[key] in roots}
    assets = list(filter(_is_usable, assets_holding(contents)))
    for asset in assets:
        asset.content = contents[asset.content_id or 0]
    seen = visibility.among(assets)
    trees = trees_from((visible.asset for visible in seen.values()), contents, placements)
    by_root = {placements[tree.best.file.digest].root: tree for tree in trees}
    return {key: by_root[root_of[key]] for key in content_ids if root_of.get(key) in by_root}, seen
