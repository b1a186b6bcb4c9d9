"""The list of cases, and a case's own page."""

import io
from collections.abc import Sequence

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from ....display.wording import reason_in_words
from ....models import Case, Exhibit, Preview, Work
from ....models.chunks import in_chunks
from ....services.cases import details, lifecycle, outlook
from ....services.cases.queue import OpenFlags, count_open_flags
from ....services.cases.visibility import CaseFile, VisibleCase, visible_cases, visible_flags, visible_works
from ....sources import EXHIBITS
from ...pagination import one_or_404
from ..case_forms import RightsForm, details_form
from ..request import WorkspaceRequest, as_id
from .flags import QueueFilter, queue_context

_MOST_LISTED = 24  # of its works, and of the other shots of its scene


def case_list(workspace: WorkspaceRequest) -> HttpResponse:
    def show(cases: Sequence[Case]) -> dict[int, tuple[VisibleCase, OpenFlags]]:
        shown = visible_cases(cases, workspace.visibility)
        counts = count_open_flags(list(shown), workspace.visibility)
        return {key: (shown[key], counts[key]) for key in shown}

    page = workspace.paged(Case.objects.filter(merged_into=None), show)
    return workspace.page("cases", _("Cases"), tab="cases", page=page)


def _case_or_404(workspace: WorkspaceRequest, key: int) -> VisibleCase:
    return one_or_404(visible_cases(list(Case.objects.filter(pk=key)), workspace.visibility))


def case_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    version = details.version_of(key)
    shown, sent, user = _case_or_404(workspace, key), workspace.request.POST, workspace.request.user
    case, here, action = shown.case, workspace.url("case_change", key), sent.get("action")
    form = details_form(case.kind)(sent if action == "save" else None, initial=vars(case))
    if form.is_bound:
        seen = (as_id(sent["version"]) or 0) if "version" in sent else version
        try:
            if form.is_valid():
                details.edit(case, form.cleaned_data, seen=seen, by=user)
                return workspace.done(_("The case is saved."), here)
            version = seen
        except details.EditConflict as conflict:
            form, version = _form_after(conflict, case), conflict.version
    elif action == "close":
        lifecycle.close(case, by=user)
        return workspace.done(_("The case is closed, and its flags are withdrawn."), here)
    elif action == "reopen" and not case.merged_into_id:
        lifecycle.reopen(case, by=user)
        return workspace.done(_("The case is open again."), here)
    elif action == "delete" and case.closed_at:
        return _delete(workspace, shown)

    waiting, other_shots = outlook.is_waiting(shown), outlook.other_shots(shown, workspace.visibility)
    queue = QueueFilter.of(workspace, case=key, default_state="all")
    return workspace.page(
        "case",
        _("Case %(number)d: %(title)s") % {"number": key, "title": shown.title},
        tab="cases",
        shown=shown,
        case=case,
        works=shown.works[:_MOST_LISTED],
        keeps_a_picture=any(file.kept for _work, file in shown.works),
        form=form,
        version=version,
        waiting=waiting,
        reason=reason_in_words(shown.subject.asset.reason) if shown.subject else "",
        other_shots=other_shots[:_MOST_LISTED],
        no_flag=None if queue.is_narrowed else outlook.why_no_flag(shown, waiting, bool(other_shots)),
        **queue_context(workspace, queue),
    )


def _form_after(conflict: details.EditConflict, case: Case) -> RightsForm:
    """The case as it is now, with this editor's changes in it, ready to be saved again."""
    form = details_form(case.kind)(vars(case) | dict(conflict.ours))
    for name, event in conflict.theirs.items():
        form.add_error(
            name,
            _("Meanwhile, %(name)s changed this to “%(value)s”. Nothing was saved. Save again to replace it.")
            % {"name": event.by or _("a program"), "value": getattr(case, name) or ""},
        )
    return form


def _delete(workspace: WorkspaceRequest, shown: VisibleCase) -> HttpResponse:
    case = shown.case
    chunks = (list(chunk) for chunk in in_chunks(case.flags.all()))
    if any(len(visible_flags(flags, workspace.visibility)) < len(flags) for flags in chunks):
        refusal = _("This case has flags that are not available to you, so you cannot delete it.")
        return workspace.refused(refusal, workspace.url("case_change", case.pk))
    message = _("Case %(number)d is deleted.") % {"number": case.pk}
    lifecycle.delete(case)
    return workspace.done(message, workspace.url("case_changelist"))


def exhibit(workspace: WorkspaceRequest, key: int) -> FileResponse:
    """Always as an attachment: a file from elsewhere must not run as part of this site."""
    subject = _case_or_404(workspace, key).case.subject
    if subject is None or subject.source != EXHIBITS.label:
        raise Http404("This case has no exhibit.")
    kept = get_object_or_404(Exhibit, pk=subject.object_id)
    return FileResponse(
        io.BytesIO(kept.file), as_attachment=True, filename=kept.name, content_type="application/octet-stream"
    )


def _work_or_404(workspace: WorkspaceRequest, key: int) -> tuple[Work, CaseFile]:
    visible = visible_works(list(Work.objects.filter(pk=key)), workspace.visibility)
    return one_or_404({work.pk: (work, file) for work, file in visible.items()})


def work_preview(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    """For a protected picture that its asset no longer holds."""
    picture = _work_or_404(workspace, key)[1].picture
    preview = get_object_or_404(Preview, pk=picture.content.pk if picture else 0)
    return HttpResponse(bytes(preview.jpeg), content_type="image/jpeg")


def drop_work(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    work = _work_or_404(workspace, key)[0]
    back = workspace.url("case_change", work.case_id)
    if lifecycle.drop(work, by=workspace.request.user):
        return workspace.done(_("The case no longer protects that file."), back)
    return workspace.refused(_("To stop protecting a case's last picture, close the case."), back)
