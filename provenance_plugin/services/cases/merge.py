"""Joins cases that turn out to protect one work, as when twins were protected before they were analysed."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from ...engine.core.kinship import head_of
from ...engine.core.records import Digest
from ...models import Case, CaseEvent, Content, Flag, FlagUpdate, Work, exclusively
from ..forests import family_of

# Cases that differ in any of these are separate claims to the work, and each keeps its own flags.
_TERMS = ("opened_by", "rights_holder", "licence_note", "licensee", "licence_ends")


def twins_of(content: Content) -> list[Digest]:
    """The files that have its pixels, itself among them."""
    placements = family_of(content).placements()
    if content.digest not in placements:  # it has just moved to another family
        return [content.digest]
    head = head_of(content.digest, placements)
    return [digest for digest in placements if head_of(digest, placements) == head]


def merge_duplicates(case_id: int) -> None:
    """The earliest case takes over the works of those that nobody has worked on yet."""
    work = Work.objects.in_force().filter(case=case_id).select_related("case").first()
    if not (work and (content := Content.objects.filter(digest=work.digest).first())):
        return
    on_it = Work.objects.filter(digest__in=twins_of(content)).values("case")
    terms = {name: getattr(work.case, name) for name in _TERMS}
    alike = Case.objects.filter(pk__in=on_it, kind=Case.Kind.PROTECTED, closed_at=None, **terms).order_by(
        "pk"
    )
    worked_on = Flag.objects.filter(work_case=OuterRef("pk"), events__by__gt="")
    for key in list(alike.filter(~Exists(worked_on)).values_list("pk", flat=True)):
        if (first := alike.first()) is None or first.pk == key:
            continue
        with exclusively():
            if alike.filter(pk=first.pk).exists() and alike.filter(~Exists(worked_on), pk=key).update(
                closed_at=timezone.now(), merged_into=first
            ):
                Work.objects.filter(case=key).update(case=first)
                CaseEvent.objects.create(case_id=key, kind=CaseEvent.Kind.MERGED, facts={"into": first.pk})
                flags = Flag.objects.filter(work_case=key).values_list("case", flat=True).distinct()
                FlagUpdate.objects.request([first.pk, *flags])
