"""Reopens the flags whose licence has ended."""

from datetime import date

from django.db.models import F, Q, QuerySet

from ...models import Case, CaseEvent, Flag, FlagEvent, exclusively
from .flags import FLAGS_AT_ONCE, REOPENED


def reopen_some_expired() -> bool:
    """One transaction's worth. False if there was nothing to do."""
    today = date.today()
    licensed = Flag.objects.filter(outcome=Flag.Outcome.LICENSED)
    own = Flag.objects.filter(licence_ends__lt=today)
    # SQLite uses no index for a bare boolean.
    ended = Case.objects.filter(licence_lapsed__in=[False], licence_ends__lt=today)
    if not (own.exists() or ended.exists()):  # an idle worker takes no lock
        return False
    with exclusively():
        if not _reopen(own) and (case := ended.first()):
            under_it = licensed.filter(Q(work_case=case) | Q(case=case, work_case=None))
            if not _reopen(under_it.filter(licensee="", licence_ends=None)):
                ended.filter(pk=case.pk).update(licence_lapsed=True)
                case.events.create(kind=CaseEvent.Kind.LICENCE_ENDED)
    return True


def _reopen(flags: QuerySet[Flag]) -> bool:
    ids = list(flags.values_list("pk", flat=True)[:FLAGS_AT_ONCE])
    Flag.objects.filter(pk__in=ids).update(revision=F("revision") + 1, **REOPENED)
    facts = {"why": FlagEvent.Why.LICENCE_ENDED, "outcome": Flag.Outcome.LICENSED}
    FlagEvent.objects.bulk_create(
        FlagEvent(flag_id=key, kind=FlagEvent.Kind.REOPENED, facts=facts) for key in ids
    )
    return bool(ids)
