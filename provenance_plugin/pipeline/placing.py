"""Rebuilds the families that a change touched, and only those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from django.db.models import Count, Q, QuerySet

from ..engine.records import Constraint, Digest, Placement
from ..engine.stages import Engine
from ..models import Content, Decision, Family, Match, afresh, exclusively
from .leases import Lease


@dataclass(frozen=True)
class _Reach:
    """Everything that the forests around some contents depend on."""

    asset_counts: dict[int, int]  # by content id; 0 for content that is about to go
    match_count: int
    constraints: list[Constraint]

    @classmethod
    def around(cls, content_ids: Collection[int]) -> "_Reach":
        reached, frontier = set(content_ids), set(content_ids)
        while frontier:
            matches = Match.objects.filter(Q(a__in=frontier) | Q(b__in=frontier), related=True)
            decided = {digest for pair in _decisions_on(frontier).values_list("a", "b") for digest in pair}
            frontier = {end for pair in matches.values_list("a", "b") for end in pair}
            frontier |= set(Content.objects.filter(digest__in=decided).values_list("pk", flat=True))
            frontier -= reached
            reached |= frontier
        return cls(
            dict(Content.objects.filter(pk__in=reached).values_list("pk", Count("assets"))),
            Match.objects.filter(a__in=reached).count(),
            [decision.constraint() for decision in _decisions_on(reached)],
        )


def _decisions_on(content_ids: Collection[int]) -> QuerySet[Decision]:
    digests = Content.objects.filter(pk__in=content_ids).values("digest")
    return Decision.objects.filter(Q(a__in=digests) | Q(b__in=digests))


def place_contents(lease: Lease[Content], engine: Engine) -> None:
    start = [content.pk for content in lease.rows]
    reach = _Reach.around(start)
    living = [key for key, count in reach.asset_counts.items() if count]
    # Contents from other weights are left as they are: their assets are queued to be read again.
    members = Content.objects.filter(version=engine.version).select_related("preview").in_bulk(living)
    verdicts = [
        match.verdict(members[match.a_id].digest, members[match.b_id].digest)
        for match in Match.objects.filter(a__in=members)
        if match.b_id in members
    ]
    pictures = {content.digest: content.picture() for content in members.values()}
    constraints = [
        constraint for constraint in reach.constraints if {constraint.a, constraint.b} <= pictures.keys()
    ]
    placements = engine.rebuild(list(pictures.values()), verdicts, constraints)

    with exclusively():
        if _Reach.around(start) != reach:
            return  # another worker changed it meanwhile; the rows are released and come round again
        reached = Content.objects.filter(pk__in=reach.asset_counts)
        former_families = set(reached.values_list("family", flat=True))
        _store(members.values(), placements, reach.asset_counts)
        reached.exclude(pk__in=living).delete()
        reached.filter(stage=Content.Stage.PLACING).update(stage=Content.Stage.DONE, **afresh())
        Family.objects.filter(pk__in=former_families - {None}, contents=None).delete()


def _store(
    contents: Collection[Content], placements: Mapping[Digest, Placement], asset_counts: Mapping[int, int]
) -> None:
    """A family keeps its id, and so its address, through a merge or a split: the larger part has it."""
    stored = Content.objects.defer("descriptor").in_bulk([content.pk for content in contents])
    families = defaultdict(list)
    for content in stored.values():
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
