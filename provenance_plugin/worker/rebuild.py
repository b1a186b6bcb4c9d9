"""Rebuilds the families that a change touched, and only those.

A result is stored even if more has changed meanwhile, as whatever changed is queued itself. It is dropped
only if another worker has stored that family first. Either way the family moves on, however busy it is.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict

from django.db.models import Count, F

from ..engine.core.kinship import Placements
from ..engine.core.records import Digest
from ..engine.stages import Engine
from ..models import Content, Family, Picture, afresh, exclusively
from ..models.retention import is_kept
from ..queue.leases import Lease
from ..services.cases.flags import review_cases_around
from ..services.forests import users_of
from .forests import Forests
from .library import DatabaseLibrary, ids_of
from .lost_ancestors import Loss, as_json
from .pictures import PICTURES_AT_ONCE, delete_some
from .reach import groups_around
from .standings import StandingUpdate
from .verdicts import renew_verdicts, store_verdicts
from .worklists import WorklistUpdate

_SMALL_GROUP = 16  # contents; such groups take milliseconds, and share a transaction
_FOLLOW_UP_SECONDS = 15  # After this, a forest is stored as it stands, and goes on in a later turn.


def place_contents(lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
    """Small families go first, so that they never wait for a large one in their batch."""
    groups = groups_around([content.pk for content in lease.rows])
    small = [group for group in groups if len(group) <= _SMALL_GROUP]
    if len(small) > 1 and _rebuild(set().union(*small), lease, engine, library):
        groups = groups[len(small) :]
    for group in groups:
        _rebuild(group, lease, engine, library)


def _rebuild(ids: set[int], lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> bool:
    """False if nothing was stored. The rows then come round again."""
    urgent = any(content.urgent for content in lease.rows)
    lease.restart_clock()
    while True:
        if not renew_verdicts(ids, engine, library, urgent=urgent):
            return False
        forests = Forests(ids, engine, library)
        if not (joined := forests.donors_that_joined()):
            break
        ids = ids.union(*groups_around(joined))
    deadline = time.monotonic() + _FOLLOW_UP_SECONDS
    while further := forests.follow_up():
        with exclusively():
            store_verdicts(further, library, urgent=urgent)
        lease.restart_clock()
        if time.monotonic() > deadline:
            break
    placements, losses = forests.with_losses()

    with exclusively():
        if not library.is_serving() or _unchanged(forests, "rebuilds") != forests.contents.keys():
            return False
        _store(forests, placements, losses, urgent=urgent)
    _delete(forests.gone)
    _publish(forests, placements, is_final=not further)
    return True


def _unchanged(forests: Forests, count: str) -> set[int]:
    """The ids of the contents for which a count is still what it was."""
    now = Content.objects.filter(pk__in=forests.contents).values_list("pk", count)
    return {key for key, value in now if value == getattr(forests.contents[key], count)}


def _store(
    forests: Forests, placements: Placements, losses: Mapping[Digest, set[Loss]], *, urgent: bool
) -> None:
    """All in one transaction, since half of a new forest and half of an old one may form no forest."""
    rows = Content.objects.filter(pk__in=forests.contents)
    former_families = {content.family_id for content in forests.contents.values()}
    changed, moved = [], set(forests.gone)
    for content, family_id in _families(
        [c for c in forests.contents.values() if c.digest in placements], placements
    ):
        place, former = placements[content.digest], content.placement()
        state = family_id, place, as_json(losses[content.digest])
        if state != (content.family_id, former, content.losses):
            content.family_id, content.lineage, content.losses = family_id, asdict(place), state[2]
            changed.append(content)
        if (place.family, place.root, place.parent) != (former.family, former.root, former.parent):
            moved.add(content.pk)
    Content.objects.bulk_update(changed, ["family", "lineage", "losses"], batch_size=100)
    rows.update(rebuilds=F("rebuilds") + 1)
    for content in forests.contents.values():
        content.rebuilds += 1

    # With no reader, one that comes back while it is being deleted is read anew.
    rows.filter(pk__in=forests.gone).update(family=None, lineage=None)
    rows.filter(pk__in=forests.gone).exclude(is_kept()).update(
        reader="", successor=None, stage=Content.Stage.PLACING
    )
    rows.filter(
        successor__stage__in=[Content.Stage.PLACING, Content.Stage.DONE], assets__isnull=False
    ).update(successor=None)
    Family.objects.filter(pk__in=[key for key in former_families if key], contents=None).delete()
    if moved:
        users_of(moved, parts_only=True).exclude(pk__in=forests.contents).place_again(urgent=urgent)


def _families(contents: Collection[Content], placements: Placements) -> Iterator[tuple[Content, int | None]]:
    """A family keeps its id, and so its address, through a merge or a split: the larger part has it."""
    families = defaultdict(list)
    for content in contents:
        families[placements[content.digest].family].append(content)
    alone = Content.objects.filter(
        pk__in=[members[0].pk for members in families.values() if len(members) == 1]
    )
    with_twins = {key for key, assets in alone.values_list("pk", Count("assets")) if assets > 1}
    taken: set[int | None] = {None}
    for members in sorted(families.values(), key=len, reverse=True):
        family_id = None
        if len(members) > 1 or members[0].pk in with_twins:
            former = Counter(content.family_id for content in members if content.family_id not in taken)
            family_id = former.most_common(1)[0][0] if former else Family.objects.create().pk
            taken.add(family_id)
        yield from ((content, family_id) for content in members)


def _delete(content_ids: Collection[int]) -> None:
    """A long file's parts go a few at a time."""
    unwanted = Content.objects.filter(pk__in=content_ids, reader="").exclude(is_kept())
    while content_ids:
        with exclusively():
            batch = list(unwanted.values_list("pk", flat=True)[:PICTURES_AT_ONCE])
            if not delete_some(Picture.objects.parts().filter(content__in=batch)):
                Content.objects.filter(pk__in=batch).only("pk").delete()
                if len(batch) < PICTURES_AT_ONCE:
                    return


def _publish(forests: Forests, placements: Placements, *, is_final: bool) -> None:
    """Brings assets, worklists and flags into step. Only then are the contents done, in case of a crash."""
    placed = [content for content in forests.contents.values() if content.digest in placements]
    # A content that is yet to be matched was only reached through a neighbour.
    matched = [content for content in placed if content.stage not in Content.UNMATCHED]
    standings = StandingUpdate(matched, placements, forests.before)
    worklists = WorklistUpdate(matched, placements)
    places = [*placements.values(), *forests.before.values()]
    donors = ids_of({part.donor for place in places for part in place.components})
    while True:
        with exclusively():
            current = _unchanged(forests, "rebuilds")
            if not (standings.apply_some(current) and worklists.apply_some(current)):
                continue
            review_cases_around([*(content.pk for content in placed), *donors.values()])
            waiting = Content.objects.filter(pk__in=forests.contents, stage=Content.Stage.PLACING)
            if is_final:
                waiting.filter(pk__in=_unchanged(forests, "requests")).update(
                    stage=Content.Stage.DONE, **afresh()
                )
                # The rest were queued again meanwhile, and what they had waited for until then is done.
                waiting.filter(queued_at__lt=forests.read_at).update(queued_at=forests.read_at)
            return
