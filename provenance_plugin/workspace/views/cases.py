import io
from collections.abc import Sequence
from datetime import date

from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize

from ...access import Visible, one_or_404
from ...cases import opening
from ...cases.queue import flags_in
from ...cases.visibility import VisibleCase, visible_cases, visible_flags
from ...forests import family_of
from ...models import Case, Exhibit
from ...sources import EXHIBITS
from ..desk import Desk
from ..forms import ExhibitForm, FindingForm, RightsForm
from .flags import queue_context


def case_list(desk: Desk) -> HttpResponse:
    def show(cases: Sequence[Case]) -> dict[int, tuple[VisibleCase, int]]:
        counts = dict(flags_in("open").filter(case__in=cases).values_list("case").annotate(Count("pk")))
        return {key: (shown, counts.get(key, 0)) for key, shown in visible_cases(cases, desk.sight).items()}

    return desk.page("cases", "Cases", tab="cases", page=desk.paged(Case.objects.all(), show))


def _case_or_404(desk: Desk, key: int) -> VisibleCase:
    return one_or_404(visible_cases(list(Case.objects.filter(pk=key)), desk.sight))


def case_page(desk: Desk, key: int) -> HttpResponse:
    shown = _case_or_404(desk, key)
    case, here, action = shown.case, desk.url("case_change", key), desk.request.POST.get("action")
    form = (FindingForm if case.kind == Case.Kind.FOUND else RightsForm)(
        desk.request.POST if action == "save" else None, instance=case
    )
    if form.is_valid():
        case.save(update_fields=list(form.fields))
        return desk.done("The case is saved.", here)
    if action == "close":
        opening.close(case)
        return desk.done("The case is closed, and its flags are withdrawn.", here)
    if action == "reopen":
        opening.reopen(case)
        return desk.done("The case is open again.", here)
    if action == "delete" and case.closed_at:
        flags = list(case.flags.all())
        if len(visible_flags(flags, desk.sight)) < len(flags):
            return desk.refused(
                "This case has flags that are not available to you, so you cannot delete it.", here
            )
        opening.delete(case)
        return desk.done(f"Case {key} is deleted.", desk.url("case_changelist"))
    return desk.page(
        "case",
        f"Case {key}: {shown.title}",
        tab="cases",
        case=case,
        subject=shown.subject,
        form=form,
        other_shots=_other_shots(desk, shown.subject),
        **queue_context(desk, key, "all"),
    )


def _other_shots(desk: Desk, subject: Visible | None) -> list[Visible]:
    if not (subject and (content := subject.asset.content)):
        return []
    root, placements = content.placement().root, family_of(content).placements()
    holders = desk.sight.holders(digest for digest, place in placements.items() if place.root != root)
    return [visible for found in holders.values() for visible in found]


def exhibit(desk: Desk, key: int) -> FileResponse:
    """Always as an attachment: a file from elsewhere must not run as part of this site."""
    subject = _case_or_404(desk, key).subject
    if subject is None or subject.asset.source != EXHIBITS.label:
        raise Http404("This case has no exhibit.")
    kept = get_object_or_404(Exhibit, pk=subject.asset.object_id)
    return FileResponse(
        io.BytesIO(kept.file), as_attachment=True, filename=kept.name, content_type="application/octet-stream"
    )


def protect(desk: Desk) -> HttpResponse:
    ticked, request = desk.ticked(), desk.request
    if not ticked:
        return desk.refused("Tick the files to protect first.", desk.back(desk.url("asset_changelist")))
    form = RightsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        cases = opening.protect([visible.asset for visible in ticked], by=request.user, **form.cleaned_data)
        onward = desk.url("case_change", cases[0].pk) if len(cases) == 1 else desk.url("case_changelist")
        return desk.done(f"Protected {len(cases)} file{pluralize(len(cases))}.", onward)
    return desk.page("protect", "Protect", tab="cases", form=form, ticked=ticked)


def new_reference(desk: Desk) -> HttpResponse:
    return _with_exhibit(desk, Case.Kind.REFERENCE, RightsForm, "Protect a reference picture")


def new_finding(desk: Desk) -> HttpResponse:
    return _with_exhibit(desk, Case.Kind.FOUND, FindingForm, "Open a case from a picture found elsewhere")


def _with_exhibit(desk: Desk, kind: Case.Kind, form_class: type[RightsForm], title: str) -> HttpResponse:
    request = desk.request
    data = request.POST if request.method == "POST" else None
    today = {"found_on": date.today()}
    upload, details = (
        ExhibitForm(data, request.FILES or None),
        form_class(data, instance=Case(kind=kind), initial=today),
    )
    if upload.is_valid() & details.is_valid():
        picture = upload.cleaned_data["picture"]
        case = opening.open_with_exhibit(details.instance, picture.name, picture.read(), by=request.user)
        return desk.done("The case is open.", desk.url("case_change", case.pk))
    return desk.page("exhibit", title, tab="cases", forms=[upload, details])
