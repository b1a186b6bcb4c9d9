"""What reviewers do to flags. Each change names the revision that the reviewer saw."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.db.models import F, QuerySet

from ...engine.core.errors import ProvenanceError
from ...engine.core.kinship import Kinship, kinship
from ...models import Flag, FlagEvent, Preview, Report, exclusively, name_of
from ...permissions import DECIDE
from ..forests import family_of
from ..visibility import AssetVisibility
from .evidence import gather, review_of
from .visibility import VisibleFlag, visible_flags

Revisions = Mapping[int, int]  # by flag id


class StaleFlag(ProvenanceError):
    """Someone else, or a rebuild, changed a flag after the reviewer saw it."""


def reviewers() -> QuerySet[Any]:
    """The users to whom the database grants our permission."""
    users = get_user_model()
    if not hasattr(users, "user_permissions"):  # a custom model without `PermissionsMixin`
        return users._default_manager.none()
    active: Any = any(field.name == "is_active" for field in users._meta.fields) or None
    return ModelBackend().with_perm(DECIDE, is_active=active).order_by(users.USERNAME_FIELD)


def decide(
    shown: Sequence[VisibleFlag],
    seen: Revisions,
    outcome: Flag.Outcome,
    visibility: AssetVisibility,
    by: Any,
    note: str,
) -> None:
    """All of them or, on `StaleFlag`, none. Any outcome but OPEN freezes each one's report."""
    reports = [
        report for one in shown if outcome != Flag.Outcome.OPEN and (report := _draft(one, visibility))
    ]
    what = "Reopened" if outcome == Flag.Outcome.OPEN else f"Decided: {outcome.label.lower()}"
    with exclusively():
        _change(shown, seen, by, what, note, outcome=outcome)
        for report in reports:
            report.flag.outcome = outcome
            report.evidence |= review_of(report.flag)
            report.save()


def assign(shown: Sequence[VisibleFlag], seen: Revisions, assignee: Any, by: Any, note: str) -> None:
    with exclusively():
        _change(shown, seen, by, f"Assigned to {name_of(assignee) or 'nobody'}", note, assignee=assignee)


def add_note(shown: Sequence[VisibleFlag], by: Any, note: str) -> None:
    """A note overwrites nothing, so it needs no revision."""
    FlagEvent.objects.bulk_create(
        FlagEvent(flag=one.flag, by=name_of(by), what="Note", note=note) for one in shown
    )


def purge(report: Report, by: Any) -> None:
    with exclusively():
        FlagEvent.objects.create(flag_id=report.flag_id, by=name_of(by), what=f"Purged report {report.pk}")
        report.delete()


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
    flags = Flag.objects.filter(
        case=shown.flag.case_id, outcome=Flag.Outcome.OPEN, withdrawn_at=None, digest__in=branch
    )
    return list(visible_flags(list(flags.exclude(pk=shown.flag.pk).order_by("pk")), visibility).values())


def _draft(shown: VisibleFlag, visibility: AssetVisibility) -> Report | None:
    if not shown.pair:
        return None
    previews = Preview.objects.in_bulk([end.content.pk for end in shown.pair])
    if any(end.content.pk not in previews for end in shown.pair):
        raise StaleFlag(f"A file of flag {shown.flag.pk} has just been replaced or deleted.")
    work, flagged = (previews[end.content.pk].jpeg for end in shown.pair)
    return Report(
        flag=shown.flag,
        evidence=gather(shown.flag, *shown.pair, visibility),
        work_preview=work,
        flagged_preview=flagged,
    )


def _change(
    shown: Sequence[VisibleFlag], seen: Revisions, by: Any, what: str, note: str, **fields: Any
) -> None:
    flags = Flag.objects.filter(pk__in=[one.flag.pk for one in shown])
    now = {flag.pk: flag for flag in flags}
    for one in shown:
        flag = now.get(one.flag.pk)
        if flag is None or flag.revision != seen[flag.pk]:
            last = flag and flag.events.exclude(what="Note").last()
            news = f" ({last.what}{f', by {last.by}' * bool(last.by)})" if last else ""
            raise StaleFlag(f"Flag {one.flag.pk} has changed since you saw it{news}. Nothing was saved.")
    flags.update(revision=F("revision") + 1, **fields)
    FlagEvent.objects.bulk_create(FlagEvent(flag_id=key, by=name_of(by), what=what, note=note) for key in now)
