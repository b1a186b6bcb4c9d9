"""Gives assets the standing that their content has in its forest, and sends the signals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import Q
from django.dispatch import Signal

from .. import signals
from ..engine.core.kinship import Placements, head_of
from ..engine.core.records import Placement
from ..models import Asset, Content, Standing
from ..models.chunks import CHUNK
from ..sources import library_sources


class StandingUpdate:
    """Goes through the assets a chunk at a time, as a content can have any number of them."""

    def __init__(self, contents: Collection[Content], placements: Placements, before: Placements) -> None:
        roots = defaultdict(set)
        for place in placements.values():
            roots[place.family].add(place.root)
        self._standings: dict[int, Standing] = {}
        self._moved: set[int] = set()
        self._announced_to = 0
        for content in contents:
            place, former = (side[head_of(content.digest, side)] for side in (placements, before))
            has_family = content.family_id is not None
            self._standings[content.pk] = _standing(place, has_family, len(roots[place.family]))
            if _position(place) != _position(former):
                self._moved.add(content.pk)

    def apply_some(self, content_ids: Collection[int]) -> bool:
        """Inside `exclusively`, to the assets of these contents. True once all are done."""
        by_standing = _grouped({key: self._standings[key] for key in content_ids if key in self._standings})
        changed = Q(content__in=self._moved.intersection(content_ids), pk__gt=self._announced_to)
        for standing, ids in by_standing.items():
            changed |= Q(content__in=ids) & ~Q(standing=standing)
        assets = list(Asset.objects.filter(changed).order_by("pk")[:CHUNK])
        fresh = {asset for asset in assets if asset.standing == Standing.PENDING}
        for asset in assets:
            assert asset.content_id
            asset.standing = self._standings[asset.content_id]
            self._announced_to = max(self._announced_to, asset.pk)
        for standing, ids in _grouped({asset.pk: asset.standing for asset in assets}).items():
            Asset.objects.filter(pk__in=ids).update(standing=standing)
        announce(signals.analysed, (asset for asset in assets if asset in fresh))
        announce(signals.lineage_changed, (asset for asset in assets if asset not in fresh))
        return len(assets) < CHUNK


def announce(signal: Signal, assets: Iterable[Asset]) -> None:
    hosts = library_sources()
    signals.send_on_commit(
        signal,
        lambda: ({"sender": hosts[a.source].model, "asset": a} for a in assets if a.source in hosts),
    )


def _grouped(standings: Mapping[int, str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, standing in standings.items():
        groups[standing].append(key)
    return groups


def _position(place: Placement) -> object:
    return place.parent, place.root, place.lacks_original, [part.donor for part in place.components]


def _standing(place: Placement, has_family: bool, trees: int) -> Standing:
    if place.parent or place.lacks_original:
        return Standing.DERIVATIVE
    if place.components:
        return Standing.COMPOSITE
    if place.has_children:
        return Standing.ORIGINAL
    if trees > 1:
        return Standing.SEPARATE_SHOT
    return Standing.IDENTICAL if has_family else Standing.ALONE
