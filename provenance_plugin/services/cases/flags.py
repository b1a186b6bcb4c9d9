"""Keeps each case's flags in step with the stored forests.

Whatever changes a forest or a case only requests a `FlagUpdate`. The update works out the flags without the
write lock, and then stores the differences a few hundred at a time, so no transaction grows with a family.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict
from datetime import timedelta
from itertools import zip_longest
from typing import Any

from django.db import router, transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from ... import signals
from ...conf import config
from ...engine.core.records import Digest
from ...models import (
    Asset,
    Case,
    CaseEvent,
    Content,
    Flag,
    FlagEvent,
    FlagUpdate,
    Notice,
    Standing,
    Work,
    exclusively,
)
from ...queue.dispatch import wake_workers
from .findings import Finder, Finding, Findings
from .merge import merge_duplicates

Why = FlagEvent.Why
FLAGS_AT_ONCE = 200  # in one transaction; a host's upload on SQLite then waits well under a second
_FLAGS_IN_A_REQUEST = 2000  # about a second's work; a worker does the rest
REOPENED = {"outcome": Flag.Outcome.OPEN, "licensee": "", "licence_ends": None}


def request_updates(case_ids: Collection[int]) -> None:
    """Inside `exclusively`."""
    if case_ids:
        FlagUpdate.objects.request(case_ids)
        transaction.on_commit(wake_workers, router.db_for_write(FlagUpdate))


def review_cases_around(content_ids: Collection[int]) -> None:
    """Inside `exclusively`, for contents whose place in a forest may have changed."""
    cases = Case.objects.filter(subject__content__in=content_ids).order_by().values("pk")
    digests = Content.objects.filter(pk__in=content_ids).values("digest")
    involved = cases.union(
        Work.objects.filter(digest__in=digests).order_by().values("case"),
        Flag.objects.filter(asset__content__in=content_ids).values("case"),
        Flag.objects.filter(work__content__in=content_ids).values("case"),
    )
    ids = list(Case.objects.filter(pk__in=involved, closed_at=None).values_list("pk", flat=True))
    request_updates(ids)


def withdraw_flags_of(asset: Asset) -> None:
    """Inside `exclusively`, when an asset no longer has a picture. A protected work's own flags stand."""
    against_it = Flag.objects.filter(work=asset, work_case=None)
    request_updates(list(against_it.values_list("case", flat=True)))
    _withdraw(Flag.objects.filter(asset=asset), Why.FILE_GONE)
    _withdraw(against_it, Why.FILE_GONE)
    its_digest = Content.objects.filter(pk=asset.content_id or 0).values("digest")
    CaseEvent.objects.bulk_create(
        CaseEvent(case_id=work.case_id, kind=CaseEvent.Kind.FILE_DELETED)
        for work in Work.objects.in_force().filter(asset=asset, digest__in=its_digest)
    )


def update_now(case_ids: Collection[int]) -> None:
    """So that whoever changed a case sees its flags at once."""
    written = 0
    for count in update_flags(case_ids):
        written += count
        if written >= _FLAGS_IN_A_REQUEST:
            return


def update_flags(case_ids: Collection[int]) -> Iterator[int]:
    """Carries out the requested updates, and yields the size of each step. It can be left at any step."""
    requested = FlagUpdate.objects.filter(case__in=case_ids)
    tickets = dict(requested.values_list("case").annotate(Max("pk")))
    finder = Finder()  # made after the tickets were read, so it sees all that they stand for
    for case_id, ticket in sorted(tickets.items()):
        merge_duplicates(case_id)
        if case := Case.objects.filter(pk=case_id).first():
            yield from _store(case, finder.findings(case), ticket)
        with exclusively():
            FlagUpdate.objects.filter(case=case_id, pk__lte=ticket).delete()
        yield 1


def _store(case: Case, findings: Findings, ticket: int) -> Iterator[int]:
    """It gives way to any later update of the case, whose findings are newer."""
    current = Case.objects.filter(pk=case.pk, closed_at=case.closed_at, flags_as_of__lte=ticket)
    with exclusively():
        current.update(flags_as_of=ticket)
    flags, wanted = _by_asset(case.flags.all()), findings.by_asset
    differing = [
        key
        for key in sorted(wanted.keys() | (flags.keys() if findings.complete else set()))
        if not all(_agree(*pair) for pair in _pair_up(flags[key], wanted.get(key, [])))
    ]
    for start in range(0, len(differing), FLAGS_AT_ONCE):
        keys = differing[start : start + FLAGS_AT_ONCE]
        with exclusively():
            if not current.exists():
                return
            flags = _by_asset(case.flags.filter(asset__in=keys))
            _store_some(case, [pair for key in keys for pair in _pair_up(flags[key], wanted.get(key, []))])
        yield len(keys)


def _store_some(case: Case, pairs: list[tuple[Flag | None, Finding | None]]) -> None:
    """The findings were made without the lock, so those whose files have changed since are passed over."""
    ends = {end for pair in pairs for one in pair if one for end in (one.asset_key, one.work_key)}
    assets = Asset.objects.select_related("content").in_bulk(ends)
    held = {(key, asset.content.digest) for key, asset in assets.items() if asset.content}
    protected = Work.objects.in_force().filter(asset_key__in=ends).values_list("case", "asset_key", "digest")
    works = {*protected, *((None, *picture) for picture in held)}
    # A file that is being analysed may yet turn out to be what it was. Its rebuild asks for another update.
    pending = {
        key for key, asset in assets.items() if asset.standing == Standing.PENDING and not case.closed_at
    }

    new, unsupported = [], defaultdict(list)
    for flag, finding in pairs:
        if flag and (flag.asset_key in pending or (flag.work_key in pending and not flag.work_case_id)):
            continue
        if flag and not finding:
            unsupported[_why_withdrawn(case, flag, held, works)].append(flag.pk)
        elif (
            finding
            and (finding.asset_key, finding.digest) in held
            and (finding.work_case_id, finding.work_key, finding.work_digest) in works
        ):
            work = assets.get(finding.work_key)
            if flag:
                _revise(flag, finding, work)
            else:
                new.append(Flag(case=case, asset=assets[finding.asset_key], work=work, **asdict(finding)))
    for why, ids in unsupported.items():
        _withdraw(Flag.objects.filter(pk__in=ids), why)
    if new:
        _announce(Flag.objects.bulk_create(new))


def _why_withdrawn(case: Case, flag: Flag, held: set[tuple[int, Digest]], works: set[Any]) -> FlagEvent.Why:
    if case.closed_at:
        return Why.CASE_CLOSED
    if (flag.asset_key, flag.digest) not in held:
        return Why.FILE_REPLACED
    return Why.FILE_PROTECTED if (case.pk, flag.asset_key, flag.digest) in works else Why.UNSUPPORTED


def _by_asset(flags: QuerySet[Flag]) -> dict[int, list[Flag]]:
    grouped = defaultdict(list)
    for flag in flags.exclude(asset=None).order_by("pk"):
        grouped[flag.asset_key].append(flag)
    return grouped


def _pair_up(flags: list[Flag], findings: list[Finding]) -> Iterator[tuple[Flag | None, Finding | None]]:
    """One file's flags, each with the finding that it should now state."""
    unmatched = {finding.work_key: finding for finding in findings}
    movable = []
    for flag in flags:
        # Moved off a deleted work, a flag could come into the sight of people from whom that work hid it.
        if flag.work_key in unmatched or not (flag.work_id or flag.work_case_id):
            yield flag, unmatched.pop(flag.work_key, None)
        else:
            movable.append(flag)
    yield from zip_longest(sorted(movable, key=lambda flag: bool(flag.withdrawn_at)), unmatched.values())


def _agree(flag: Flag | None, finding: Finding | None) -> bool:
    if flag and finding:
        return not flag.withdrawn_at and all(
            getattr(flag, name) == new for name, new in vars(finding).items()
        )
    return bool(flag and flag.withdrawn_at)


def _revise(flag: Flag, finding: Finding, work: Asset | None) -> None:
    if _agree(flag, finding):
        return
    fields: dict[str, Any] = asdict(finding) | {"work": work, "withdrawn_at": None}
    if flag.withdrawn_at:
        flag.events.create(kind=FlagEvent.Kind.RAISED_AGAIN)
    if flag.outcome != Flag.Outcome.OPEN and (why := _why_another_pair(flag, finding)):
        fields |= REOPENED
        flag.events.create(kind=FlagEvent.Kind.REOPENED, facts={"why": why, "outcome": flag.outcome})
    Flag.objects.filter(pk=flag.pk).update(revision=F("revision") + 1, **fields)


def _why_another_pair(flag: Flag, finding: Finding) -> FlagEvent.Why | None:
    if flag.digest != finding.digest:
        return Why.FILE_REPLACED
    if (flag.work_key, flag.work_digest) != (finding.work_key, finding.work_digest):
        return Why.OTHER_WORK
    return Why.OTHER_RELATION if flag.relation != finding.relation else None


def _withdraw(flags: QuerySet[Flag], why: FlagEvent.Why) -> None:
    if ids := list(flags.filter(withdrawn_at=None).values_list("pk", flat=True)):
        Flag.objects.filter(pk__in=ids).update(withdrawn_at=timezone.now(), revision=F("revision") + 1)
        FlagEvent.objects.bulk_create(
            FlagEvent(flag_id=key, kind=FlagEvent.Kind.WITHDRAWN, facts={"why": why}) for key in ids
        )


def _announce(flags: list[Flag]) -> None:
    due = {webhook.key: timezone.now() for webhook in config().webhooks}
    if config().email_to:
        waiting = Notice.objects.filter(channel=Notice.EMAIL, lease=None, failures=0).first()
        due[Notice.EMAIL] = (
            waiting.available_at if waiting else timezone.now() + timedelta(minutes=config().digest_minutes)
        )
    Notice.objects.bulk_create(
        Notice(flag=flag, channel=channel, available_at=at) for flag in flags for channel, at in due.items()
    )
    if due:
        transaction.on_commit(wake_workers, flags[0]._state.db)
    signals.send_on_commit(
        signals.derivative_flagged, lambda: ({"sender": Flag, "flag": flag} for flag in flags)
    )
