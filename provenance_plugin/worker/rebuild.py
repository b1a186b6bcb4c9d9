"""Rebuilds the families that a change touched, and only those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace

from django.db.models import Count, Q, QuerySet
from django.dispatch import Signal

from .. import signals
from ..engine.core.kinship import Placements, ancestors_of, head_of
from ..engine.core.records import CorrectionRule, Digest, Placement
from ..engine.stages import Engine
from ..models import Asset, Content, Correction, Family, Match, Standing, afresh, exclusively
from ..queue.leases import Lease
from ..services.cases.flags import review_cases_around
from ..sources import field_sources
from .library import DatabaseLibrary, ids_of
from .match import noticing_changed_files, store_verdicts


@dataclass(frozen=True)
class _Reach:
    """Everything that the forests around some contents depend on."""

    asset_counts: dict[int, int]  # by content id; 0 for content that is about to go
    match_counts: dict[str, int]  # by version
    rules: list[CorrectionRule]

    @classmethod
    def around(cls, content_ids: Collection[int]) -> "_Reach":
        reached, frontier = set(content_ids), set(content_ids)
        made: dict[int, CorrectionRule] = {}
        while frontier:
            matches = Match.objects.filter(Q(a__in=frontier) | Q(b__in=frontier), related=True)
            decided = Correction.objects.in_force_on(Content.objects.filter(pk__in=frontier).values("digest"))
            made |= {correction.pk: correction.rule() for correction in decided}
            frontier = {end for pair in matches.values_list("a", "b") for end in pair}
            frontier |= {
                *ids_of({end for correction in decided for end in (correction.a, correction.b)}).values()
            }
            frontier -= reached
            reached |= frontier
        return cls(
            dict(Content.objects.filter(pk__in=reached).values_list("pk", Count("assets"))),
            dict(Match.objects.filter(a__in=reached).values_list("version").annotate(Count("pk"))),
            [made[key] for key in sorted(made)],
        )


def place_contents(lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
    start = [content.pk for content in lease.rows]
    reach = _Reach.around(start)
    living = [key for key, count in reach.asset_counts.items() if count]
    pictures = library.pictures(pk__in=living)
    verdicts = [
        match.verdict(pictures[match.a_id].digest, pictures[match.b_id].digest)
        for match in Match.objects.filter(a__in=pictures)
        if match.b_id in pictures
    ]
    digests = {picture.digest for picture in pictures.values()}
    rules = [rule for rule in reach.rules if {rule.a, rule.b} <= digests]
    placements = engine.rebuild(list(pictures.values()), verdicts, rules)
    with noticing_changed_files():
        further = engine.follow_up(list(pictures.values()), verdicts, placements, library)

    with exclusively():
        if not library.is_serving():
            return
        store_verdicts(further, engine.version)
        if further or _Reach.around(start) != reach:  # another worker may have changed it meanwhile
            return  # the rows are released, and come round again
        reached = Content.objects.filter(pk__in=reach.asset_counts)
        before = reached.placements()
        former_families = set(reached.values_list("family", flat=True))
        contents = list(reached.filter(pk__in=pictures))
        placements = _with_lost_ancestors(placements, before)
        _store(contents, placements, reach.asset_counts)
        _update_assets(contents, placements, before)
        reached.filter(stage=Content.Stage.PLACING).update(stage=Content.Stage.DONE, **afresh())
        review_cases_around(living)
        reached.exclude(pk__in=living).delete()
        Family.objects.filter(pk__in=former_families - {None}, contents=None).delete()


def _with_lost_ancestors(placements: Placements, before: Placements) -> dict[Digest, Placement]:
    """Inference sees only what is held, so remember which files have outlived an ancestor."""
    surviving = {head_of(digest, before) for digest in placements}
    return {
        digest: replace(
            place,
            lost_ancestor=before[head_of(digest, before)].lost_ancestor
            or not surviving.issuperset(ancestors_of(digest, before)),
        )
        for digest, place in placements.items()
    }


def _store(contents: Collection[Content], placements: Placements, asset_counts: Mapping[int, int]) -> None:
    """A family keeps its id, and so its address, through a merge or a split: the larger part has it."""
    families = defaultdict(list)
    for content in contents:
        families[placements[content.digest].family].append(content)
    taken: set[int | None] = {None}
    for members in sorted(families.values(), key=len, reverse=True):
        family_id = None
        if sum(asset_counts[content.pk] for content in members) > 1:
            former = Counter(content.family_id for content in members if content.family_id not in taken)
            family_id = former.most_common(1)[0][0] if former else Family.objects.create().pk
            taken.add(family_id)
        for content in members:
            placement = placements[content.digest]
            if (content.family_id, content.placement()) != (family_id, placement):
                Content.objects.filter(pk=content.pk).update(family=family_id, lineage=asdict(placement))
                content.family_id = family_id


def _update_assets(contents: Collection[Content], placements: Placements, before: Placements) -> None:
    """Content that is yet to be matched was only reached through a neighbour, and is not done."""
    matched = [content for content in contents if content.stage != Content.Stage.MATCHING]
    roots = defaultdict(set)
    for place in placements.values():
        roots[place.family].add(place.root)
    by_standing, moved = defaultdict(list), []
    for content in matched:
        place, former = (side[head_of(content.digest, side)] for side in (placements, before))
        by_standing[_standing(place, content.family_id is not None, len(roots[place.family]))].append(
            content.pk
        )
        if _position(place) != _position(former):
            moved.append(content.pk)

    assets = Asset.objects.filter(content__in=[content.pk for content in matched])
    fresh = Q(standing=Standing.PENDING)
    changed = Q(content__in=moved)
    for standing, content_ids in by_standing.items():
        changed |= Q(content__in=content_ids) & ~Q(standing=standing)
    _announce(signals.analysed, assets.filter(fresh))
    _announce(signals.lineage_changed, assets.filter(changed).exclude(fresh))
    for standing, content_ids in by_standing.items():
        Asset.objects.filter(content__in=content_ids).exclude(standing=standing).update(standing=standing)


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


def _announce(signal: Signal, assets: QuerySet[Asset]) -> None:
    hosts = field_sources()
    signals.send_on_commit(
        signal,
        lambda: ({"sender": hosts[a.source].model, "asset": a} for a in assets if a.source in hosts),
    )
