"""What reviewers do to flags. Each change names the revision that the reviewer saw."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _

from ...display.cases import flag_event_in_words
from ...engine.core.errors import ProvenanceError
from ...engine.core.kinship import Kinship, kinship
from ...models import Asset, Flag, FlagEvent, Report, exclusively, name_of
from ..compare import compare, previews
from ..forests import family_of
from ..visibility import AssetVisibility
from .evidence import assets_in, gather, review_of
from .queue import flags_in
from .visibility import VisibleFlag, visible_flags

Revisions = Mapping[int, int]  # by flag id
Kind = FlagEvent.Kind
_FLAGS_AT_ONCE = 40  # a page of the queue; each one's report holds two previews


class StaleFlag(ProvenanceError):
    """Someone else, or a worker, changed a flag after the reviewer saw it."""


def decide(
    shown: Sequence[VisibleFlag],
    seen: Revisions,
    outcome: Flag.Outcome,
    visibility: AssetVisibility,
    by: Any,
    note: str,
    *,
    licensee: str = "",
    licence_ends: date | None = None,
) -> int:
    """Gives the number decided. Any outcome but OPEN freezes each one's report.

    If one has changed since the reviewer saw it, `StaleFlag` is raised and none is decided. A large branch
    takes several transactions, and a flag that changes between those is left as it is.
    A licensee or an end date gives licensed flags a licence of their own, in place of their work's.
    """
    if outcome != Flag.Outcome.LICENSED:
        licensee, licence_ends = "", None
    fields = {"outcome": outcome, "licensee": licensee, "licence_ends": licence_ends}
    is_decision = outcome != Flag.Outcome.OPEN
    decided = 0
    for start in range(0, len(shown), _FLAGS_AT_ONCE):
        batch = shown[start : start + _FLAGS_AT_ONCE]
        reports = {one.flag.pk: _draft(one, visibility) for one in batch if is_decision}
        with exclusively():
            if not start:
                check_unchanged(shown, seen)
            batch = _change(batch, seen, **fields)
            _record(batch, by, Kind.DECIDED if is_decision else Kind.REOPENED, note, **fields)
            for report in filter(None, (reports.get(one.flag.pk) for one in batch)):
                report.flag.refresh_from_db(fields=list(fields))
                report.evidence |= review_of(report.flag, visibility)
                report.save()
                report.assets.set(Asset.objects.filter(pk__in=set(assets_in(report.evidence))))
        decided += len(batch)
    return decided


def assign(shown: Sequence[VisibleFlag], seen: Revisions, assignee: Any, by: Any, note: str) -> None:
    with exclusively():
        check_unchanged(shown, seen)
        _record(_change(shown, seen, assignee=assignee), by, Kind.ASSIGNED, note, to=name_of(assignee))


def add_note(shown: Sequence[VisibleFlag], by: Any, note: str) -> None:
    """A note overwrites nothing, so it needs no revision."""
    _record(shown, by, Kind.NOTE, note)


def purge(report: Report, by: Any) -> None:
    with exclusively():
        report.flag.events.create(by=name_of(by), kind=Kind.PURGED, facts={"report": report.pk})
        report.delete()


def check_unchanged(shown: Sequence[VisibleFlag], seen: Revisions) -> None:
    """Raises `StaleFlag`, which says what became of the first flag that has changed."""
    now = Flag.objects.in_bulk([one.flag.pk for one in shown])
    for key in (one.flag.pk for one in shown):
        if key in now and now[key].revision == seen[key]:
            continue
        if key in now and (event := _event_behind(now[key])):
            news = {"flag": key, "news": flag_event_in_words(event.kind, event.facts, event.by)}
            raise StaleFlag(
                _("Flag %(flag)d has changed since you saw it (%(news)s). Nothing was saved.") % news
            )
        raise StaleFlag(_("Flag %(flag)d has changed since you saw it. Nothing was saved.") % {"flag": key})


def decision_of(flag: Flag) -> FlagEvent | None:
    return flag.events.filter(kind=Kind.DECIDED).last()


def _event_behind(flag: Flag) -> FlagEvent | None:
    """Its decision, if it has one, matters more than whatever has happened since."""
    if flag.outcome != Flag.Outcome.OPEN:
        return decision_of(flag)
    return flag.events.exclude(kind__in=[Kind.NOTE, Kind.PURGED]).last()


def branch_of(shown: VisibleFlag, visibility: AssetVisibility) -> list[VisibleFlag]:
    """The case's other open flags on the flagged file's twins and descendants."""
    if not shown.pair:
        return []
    content = shown.pair[1].content
    placements = family_of(content).placements()
    branch = [
        digest
        for digest in placements
        if kinship(content.digest, digest, placements) in (Kinship.IDENTICAL, Kinship.DERIVATIVE)
    ]
    flags = flags_in(Flag.Outcome.OPEN, shown.flag.work_case_id or shown.flag.case_id).filter(
        digest__in=branch
    )
    return list(visible_flags(list(flags.exclude(pk=shown.flag.pk).order_by("pk")), visibility).values())


def _draft(shown: VisibleFlag, visibility: AssetVisibility) -> Report | None:
    if not shown.pair:
        return None
    if len(jpegs := previews(*shown.pair)) < len(shown.pair):
        raise StaleFlag(
            _("A file of flag %(flag)d has just been replaced or deleted.") % {"flag": shown.flag.pk}
        )
    work, flagged = jpegs
    return Report(
        flag=shown.flag,
        evidence=gather(shown.flag, compare(*shown.pair, visibility), visibility),
        work_preview=work,
        flagged_preview=flagged,
    )


def _change(shown: Sequence[VisibleFlag], seen: Revisions, **fields: Any) -> list[VisibleFlag]:
    """Only those that are as the reviewer saw them, which it returns."""
    now = dict(Flag.objects.filter(pk__in=[one.flag.pk for one in shown]).values_list("pk", "revision"))
    unchanged = [one for one in shown if now.get(one.flag.pk) == seen[one.flag.pk]]
    Flag.objects.filter(pk__in=[one.flag.pk for one in unchanged]).update(
        revision=F("revision") + 1, **fields
    )
    return unchanged


def _record(shown: Sequence[VisibleFlag], by: Any, kind: FlagEvent.Kind, note: str, **facts: Any) -> None:
    FlagEvent.objects.bulk_create(
        FlagEvent(
            flag=one.flag, by=name_of(by), kind=kind, facts=facts, note=note, work_key=one.flag.work_key
        )
        for one in shown
    )
