"""Opens, closes and deletes cases."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from ...models import Asset, Case, Exhibit, exclusively, name_of
from ...queue.dispatch import wake_workers
from ...sources import EXHIBITS
from .flags import review_cases, withdraw


def protect(assets: Sequence[Asset], *, by: Any, rights_holder: str, licence_note: str) -> list[Case]:
    """An asset that has a case keeps it, with the new details; a closed one is opened again."""
    details = {"rights_holder": rights_holder, "licence_note": licence_note, "closed_at": None}
    new = {**details, "kind": Case.Kind.PROTECTED, "opened_by": name_of(by)}
    with exclusively():
        still_there = Asset.objects.filter(pk__in=[asset.pk for asset in assets]).order_by("pk")
        cases = [Case.objects.update_or_create(details, new, subject=asset)[0] for asset in still_there]
        review_cases(Case.objects.filter(pk__in=[case.pk for case in cases]))
    return cases


def open_with_exhibit(case: Case, name: str, file: bytes, *, by: Any) -> Case:
    """Saves `case`, of a reference picture or one found elsewhere. A worker then looks for its relatives."""
    with exclusively():
        exhibit = Exhibit.objects.create(name=name, file=file)
        case.subject = Asset.objects.create(source=EXHIBITS.label, object_id=str(exhibit.pk), urgent=True)
        case.opened_by = name_of(by)
        case.save()
        transaction.on_commit(wake_workers, case._state.db)
    return case


def close(case: Case) -> None:
    with exclusively():
        Case.objects.filter(pk=case.pk, closed_at=None).update(closed_at=timezone.now())
        withdraw(case.flags.all(), "its case was closed")


def reopen(case: Case) -> None:
    with exclusively():
        row = Case.objects.filter(pk=case.pk)
        row.update(closed_at=None)
        review_cases(row)


def delete(case: Case) -> None:
    """With its flags, its frozen reports and any exhibit."""
    with exclusively():
        if case.subject and case.subject.source == EXHIBITS.label:
            Exhibit.objects.filter(pk=case.subject.object_id).only("pk").delete()
            Asset.objects.queue(EXHIBITS.label, [case.subject.object_id], urgent=True)
            transaction.on_commit(wake_workers, case._state.db)
        case.delete()
