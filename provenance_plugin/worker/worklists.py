"""Stores the worklists' entries for the trees that were rebuilt."""

from collections.abc import Collection, Sequence

from django.db.models import F

from ..engine.core.kinship import Placements
from ..engine.core.worklists import Worklist, advise
from ..models import Asset, Content, Disposal, WorklistEntry
from ..models.chunks import CHUNK
from ..models.library import AssetQuerySet
from ..services.worklists.holdings import assets_holding, trees_from
from ..sources import EXHIBITS
from ..sources.locations import locations_of


class WorklistUpdate:
    """Computes when it is made, and then stores a chunk of assets at a time."""

    def __init__(self, contents: Collection[Content], placements: Placements) -> None:
        by_id = {content.pk: content for content in contents}
        assets = list(assets_holding(by_id).only("content", "source", "name", "sidecar"))
        self._rest = [(asset.pk, asset.content_id) for asset in assets]
        self._wanted = {
            (advice.holding.key, str(advice.worklist)): (advice.reclaimed, advice.is_exact_twin)
            for tree in trees_from(assets, by_id, placements)
            for advice in advise(tree)
        }

    def apply_some(self, content_ids: Collection[int]) -> bool:
        """Inside `exclusively`, to the assets that still hold these contents. True once all are done."""
        size = CHUNK // len(Worklist)  # An asset can have an entry on each list.
        chunk, self._rest = dict(self._rest[:size]), self._rest[size:]
        now = Asset.objects.filter(pk__in=chunk).values_list("pk", "content")
        ids = {key for key, content_id in now if content_id == chunk[key] and content_id in content_ids}
        stored = {
            (entry.asset_id, entry.worklist): entry for entry in WorklistEntry.objects.filter(asset__in=ids)
        }
        wanted = {
            (key, name): self._wanted[key, name]
            for key in sorted(ids)
            for name in map(str, Worklist)
            if (key, name) in self._wanted
        }
        # An entry that has not changed keeps its id, and so its place on someone's page.
        kept = {
            key for key, entry in stored.items() if wanted.get(key) == (entry.reclaimed, entry.is_exact_twin)
        }
        WorklistEntry.objects.filter(pk__in=[stored[key].pk for key in stored.keys() - kept]).delete()
        _create(
            [
                WorklistEntry(asset_id=key, worklist=name, reclaimed=reclaimed, is_exact_twin=is_exact_twin)
                for (key, name), (reclaimed, is_exact_twin) in wanted.items()
                if (key, name) not in kept
            ]
        )
        return not self._rest


def unlist(asset_ids: Collection[int]) -> None:
    """For assets that no longer hold the file for which they were listed."""
    WorklistEntry.objects.filter(asset__in=asset_ids).delete()


def list_twins(joining: AssetQuerySet) -> None:
    """For assets that join their twins with no rebuild. As the newest, they are never the one to keep."""
    entries = []
    for asset in joining.exclude(source=EXHIBITS.label).select_related("content"):
        assert asset.content
        twins = assets_holding([asset.content.pk]).exclude(pk=asset.pk).order_by()
        if (twin := twins.exclude(pk__in=joining).values_list("pk", flat=True).first()) is None:
            # Only exhibits held these bytes, so they are new to the lists.
            Content.objects.filter(pk=asset.content.pk).place_again(urgent=asset.urgent)
            continue
        if asset.sidecar or twins.exclude(sidecar={}).exists():  # Their credits may differ.
            Content.objects.filter(pk=asset.content.pk).place_again(urgent=asset.urgent)
            continue
        namesakes = twins.filter(name__endswith=asset.name.rpartition("/")[2]).only("source", "name")
        own, *others = locations_of([asset, *namesakes]).values()
        is_own_file = own not in others
        reclaimed = (asset.content.length or 0) if is_own_file else 0
        entries.append(
            WorklistEntry(
                asset=asset, worklist=Worklist.RETIRE, reclaimed=reclaimed, is_exact_twin=is_own_file
            )
        )
        if WorklistEntry.objects.filter(asset=twin, worklist=Worklist.CREDITS).exists():
            entries.append(WorklistEntry(asset=asset, worklist=Worklist.CREDITS))
    _create(entries)


def _create(entries: Sequence[WorklistEntry]) -> None:
    """A file that was decided on comes back as decided."""
    to_retire = {entry.asset_id: entry for entry in entries if entry.worklist == Worklist.RETIRE}
    in_force = Disposal.objects.filter(asset__in=to_retire, fingerprint=F("asset__content__fingerprint"))
    for key, outcome in in_force.values_list("asset", "outcome"):
        to_retire[key].outcome = outcome
    WorklistEntry.objects.bulk_create(entries, ignore_conflicts=True)
