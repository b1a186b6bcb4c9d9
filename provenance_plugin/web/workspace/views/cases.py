import io
from collections.abc import Sequence
from datetime import date

from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize

from ....models import Case, Exhibit
from ....services.cases import lifecycle
from ....services.cases.queue import flags_in
from ....services.cases.visibility import VisibleCase, visible_cases, visible_flags
from ....services.forests import family_of
from ....services.visibility import Visible
from ....sources import EXHIBITS
from ...pagination import one_or_404
from ..forms import ExhibitForm, FindingForm, RightsForm
from ..request import WorkspaceRequest
from .flags import queue_context


def case_list(workspace: WorkspaceRequest) -> HttpResponse:
    def show(cases: Sequence[Case]) -> dict[int, tuple[VisibleCase, int]]:
        counts = dict(flags_in("open").filter(case__in=cases).values_list("case").annotate(Count("pk")))
        return {
            key: (shown, counts.get(key, 0))
            for key, shown in visible_cases(cases, workspace.visibility).items()
        }

    return workspace.page("cases", "Cases", tab="cases", page=workspace.paged(Case.objects.all(), show))


def _case_or_404(workspace: WorkspaceRequest, key: int) -> VisibleCase:
    return one_or_404(visible_cases(list(Case.objects.filter(pk=key)), workspace.visibility))


def case_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = _case_or_404(workspace, key)
    case, here, action = shown.case, workspace.url("case_change", key), workspace.request.POST.get("action")
    form = (FindingForm if case.kind == Case.Kind.FOUND else RightsForm)(
        workspace.request.POST if action == "save" else None, instance=case
    )
    if form.is_valid():
        case.save(update_fields=list(form.fields))
        return workspace.done("The case is saved.", here)
    if action == "close":
        lifecycle.close(case)
        return workspace.done("The case is closed, and its flags are withdrawn.", here)
    if action == "reopen":
        lifecycle.reopen(case)
        return workspace.done("The case is open again.", here)
    if action == "delete" and case.closed_at:
        flags = list(case.flags.all())
        if len(visible_flags(flags, workspace.visibility)) < len(flags):
            return workspace.refused(
                "This case has flags that are not available to you, so you cannot delete it.", here
            )
        lifecycle.delete(case)
        return workspace.done(f"Case {key} is deleted.", workspace.url("case_changelist"))
    return workspace.page(
        "case",
        f"Case {key}: {shown.title}",
        tab="cases",
        case=case,
        subject=shown.subject,
        form=form,
        other_shots=_other_shots(workspace, shown.subject),
        **queue_context(workspace, key, "all"),
    )


def _other_shots(workspace: WorkspaceRequest, subject: Visible | None) -> list[Visible]:
    if not (subject and (content := subject.asset.content)):
        return []
    root, placements = content.placement().root, family_of(content).placements()
    holders = workspace.visibility.holders(
        digest for digest, place in placements.items() if place.root != root
    )
    return [visible for found in holders.values() for visible in found]


def exhibit(workspace: WorkspaceRequest, key: int) -> FileResponse:
    """Always as an attachment: a file from elsewhere must not run as part of this site."""
    subject = _case_or_404(workspace, key).subject
    if subject is None or subject.asset.source != EXHIBITS.label:
        raise Http404("This case has no exhibit.")
    kept = get_object_or_404(Exhibit, pk=subject.asset.object_id)
    return FileResponse(
        io.BytesIO(kept.file), as_attachment=True, filename=kept.name, content_type="application/octet-stream"
    )


def protect(workspace: WorkspaceRequest) -> HttpResponse:
    ticked, request = workspace.ticked(), workspace.request
    if not ticked:
        return workspace.refused(
            "Tick the files to protect first.", workspace.back(workspace.url("asset_changelist"))
        )
    form = RightsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        cases = lifecycle.protect([visible.asset for visible in ticked], by=request.user, **form.cleaned_data)
        onward = (
            workspace.url("case_change", cases[0].pk) if len(cases) == 1 else workspace.url("case_changelist")
        )
        return workspace.done(f"Protected {len(cases)} file{pluralize(len(cases))}.", onward)
    return workspace.page("protect", "Protect", tab="cases", form=form, ticked=ticked)


def new_reference(workspace: WorkspaceRequest) -> HttpResponse:
    return _with_exhibit(workspace, Case.Kind.REFERENCE, RightsForm, "Protect a reference picture")


def new_finding(workspace: WorkspaceRequest) -> HttpResponse:
    return _with_exhibit(
        workspace, Case.Kind.FOUND, FindingForm, "Open a case from a picture found elsewhere"
    )


def _with_exhibit(
    workspace: WorkspaceRequest, kind: Case.Kind, form_class: type[RightsForm], title: str
) -> HttpResponse:
    request = workspace.request
    data = request.POST if request.method == "POST" else None
    today = {"found_on": date.today()}
    upload, details = (
        ExhibitForm(data, request.FILES or None),
        form_class(data, instance=Case(kind=kind), initial=today),
    )
    if upload.is_valid() & details.is_valid():
        picture = upload.cleaned_data["picture"]
        case = lifecycle.open_with_exhibit(details.instance, picture.name, picture.read(), by=request.user)
        return workspace.done("The case is open.", workspace.url("case_change", case.pk))
    return workspace.page("exhibit", title, tab="cases", forms=[upload, details])
