"""Opens, closes and deletes cases."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from ...engine.core.errors import ProvenanceError
from ...models import Asset, Case, CaseEvent, Content, Exhibit, Flag, Work, exclusively, name_of
from ...models.chunks import in_chunks
from ...queue.dispatch import wake_workers
from ...sources import EXHIBITS
from ..deletions import remember_viewers
from ..forests import family_of, neighbours_of
from ..visibility import AssetVisibility
from .details import Details, fill_in
from .flags import request_updates, update_now
from .merge import twins_of
from .visibility import visible_cases

_ASSETS_AT_ONCE = 20  # in one transaction; each takes about ten queries


class NotProtectable(ProvenanceError):
    """A picture that was found elsewhere is not the team's own work."""


def check_protectable(assets: Sequence[Asset]) -> None:
    if Case.objects.filter(subject__in=assets, kind=Case.Kind.FOUND).exists():
        raise NotProtectable(
            _("A picture found elsewhere cannot be protected. If it is yours, add it as a reference picture.")
        )


def protect(
    assets: Sequence[Asset], *, by: Any, visibility: AssetVisibility | None = None, **details: Any
) -> list[Case]:
    """Each asset's case. Twins share one, unless `visibility` hides the one that is there.

    A case that exists keeps what it says: `details` only fill its empty fields. A closed one is reopened.
    """
    check_protectable(assets)
    cases: dict[int, Case] = {}
    case_ids, due = [], set()
    for start in range(0, len(assets), _ASSETS_AT_ONCE):
        batch = assets[start : start + _ASSETS_AT_ONCE]
        with exclusively():
            still_there = Asset.objects.select_related("content").in_bulk([asset.pk for asset in batch])
            touched = set()
            for asset in (asset for asset in batch if asset.pk in still_there):
                # A caller that knows of a file newer than the analysed one passes the asset with no content.
                if asset.content_id or still_there[asset.pk].state != Asset.State.PENDING:
                    asset = still_there[asset.pk]
                case = _case_for(asset, visibility)
                if case is None:
                    case = _open(Case(kind=Case.Kind.PROTECTED, **details), asset, by)
                else:
                    _add_to(case, asset, by)
                    if case.pk not in cases:
                        fill_in(case, details, by=by)
                cases[case.pk] = case
                case_ids.append(case.pk)
                touched.add(case.pk)
            due |= _request_updates_around(touched)
    update_now(due)
    return [cases[key] for key in case_ids]


def _case_for(asset: Asset, visibility: AssetVisibility | None) -> Case | None:
    own = list(Case.objects.filter(works__asset=asset).order_by("-pk"))
    if still_open := [case for case in own if not case.closed_at]:
        return still_open[0]
    twins = twins_of(asset.content) if asset.content else []
    on_twins = Case.objects.filter(pk__in=Work.objects.in_force().filter(digest__in=twins).values("case"))
    return next(iter([*_among(on_twins, visibility), *own]), None)


def _among(cases: QuerySet[Case], visibility: AssetVisibility | None) -> list[Case]:
    found = list(cases.order_by("pk"))
    return [shown.case for shown in visible_cases(found, visibility).values()] if visibility else found


def _open(case: Case, asset: Asset, by: Any) -> Case:
    Case.objects.filter(subject=asset).update(subject=None)  # an earlier case that no longer protects it
    case.subject, case.subject_key, case.opened_by = asset, asset.pk, name_of(by)
    case.save()
    if case.kind != Case.Kind.FOUND:
        Work.of(case.pk, asset).save()
    return case


def _add_to(case: Case, asset: Asset, by: Any) -> None:
    work = Work.of(case.pk, asset)
    if not case.works.filter(asset=asset, digest=work.digest).exists():
        work.save()
    _reopen(case, by)


def open_with_exhibit(
    case: Case, name: str, file: bytes, *, by: Any, visibility: AssetVisibility | None = None
) -> Case:
    """Saves `case`, of a reference picture or one found elsewhere. A worker then looks for its relatives.

    If an open case has this very file, found at the same place and time, that case is returned instead.
    """
    case.exhibit_digest = hashlib.sha256(file).hexdigest()
    same = {name: getattr(case, name) for name in ("kind", "exhibit_digest", "found_where", "found_on")}
    with exclusively():
        for earlier in _among(Case.objects.filter(closed_at=None, **same), visibility):
            if case.kind == Case.Kind.REFERENCE:
                fill_in(earlier, _rights_of(case), by=by)
            return earlier
        exhibit = Exhibit.objects.create(name=name, file=file)
        _open(case, Asset.objects.create(source=EXHIBITS.label, object_id=str(exhibit.pk), urgent=True), by)
        transaction.on_commit(wake_workers, case._state.db)
    return case


def _rights_of(case: Case) -> Details:
    return {
        name: getattr(case, name) for name in ("rights_holder", "licence_note", "licensee", "licence_ends")
    }


def close(case: Case, *, by: Any = None) -> None:
    """Its flags are withdrawn, and the library lets go of any of its pictures that no asset holds."""
    with exclusively():
        if not Case.objects.filter(pk=case.pk, closed_at=None).update(closed_at=timezone.now()):
            return
        case.events.create(kind=CaseEvent.Kind.CLOSED, by=name_of(by))
        due = _request_updates_around([case.pk])
        _release(case.works.all())
    update_now(due)


def reopen(case: Case, *, by: Any = None) -> None:
    with exclusively():
        _reopen(case, by)
        due = _request_updates_around([case.pk])
    update_now(due)


def _reopen(case: Case, by: Any) -> None:
    if Case.objects.filter(pk=case.pk, merged_into=None).exclude(closed_at=None).update(closed_at=None):
        case.closed_at = None
        case.events.create(kind=CaseEvent.Kind.REOPENED, by=name_of(by))


def drop(work: Work, *, by: Any) -> bool:
    """Stops protecting one of a case's files. False for the last one, which goes only with the case."""
    with exclusively():
        others = Work.objects.filter(case=work.case_id).exclude(pk=work.pk)
        if not others.exists():
            return False
        due = _request_updates_around([work.case_id])
        _release([work])
        work.case.events.create(kind=CaseEvent.Kind.WORK_DROPPED, by=name_of(by))
        work.delete()
    update_now(due)
    return True


def delete(case: Case) -> None:
    """A closed case, with its flags, its frozen reports and any exhibit."""
    with_merged = Case.objects.filter(Q(pk=case.pk) | Q(merged_into=case))
    for flags in in_chunks(Flag.objects.filter(case__in=with_merged.exclude(closed_at=None))):
        with exclusively():
            flags.delete()
    with exclusively():
        if (
            not Case.objects.filter(pk=case.pk).exclude(closed_at=None).exists()
        ):  # someone has just reopened it
            return
        if case.subject and case.subject.source == EXHIBITS.label:
            remember_viewers(Asset.objects.filter(pk=case.subject.pk), case._state.db)
            Exhibit.objects.filter(pk=case.subject.object_id).only("pk").delete()
            Asset.objects.queue(EXHIBITS.label, [case.subject.object_id], urgent=True)
            transaction.on_commit(wake_workers, case._state.db)
        case.delete()


def _release(works: Iterable[Work]) -> None:
    """A rebuild deletes a picture that neither an asset nor an open case holds."""
    unheld = Content.objects.filter(digest__in={work.digest for work in works}, assets=None)
    Content.objects.filter(pk__in=list(unheld.values_list("pk", flat=True))).place_again(urgent=True)


def _request_updates_around(case_ids: Collection[int]) -> set[int]:
    """For these cases, and for the found pictures whose best claimant they may become or cease to be."""
    due = set(case_ids)
    found = Case.objects.filter(kind=Case.Kind.FOUND, closed_at=None)
    for content in Content.objects.filter(digest__in=Work.objects.filter(case__in=case_ids).values("digest")):
        family = family_of(content)
        near = found.filter(subject__content__digest__in=[*family.placements(), *neighbours_of(family)])
        due.update(near.values_list("pk", flat=True))
    request_updates(due)
    return due
