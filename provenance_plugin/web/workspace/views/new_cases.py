"""The forms that open cases."""

from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ....models import Case
from ....services.cases import lifecycle
from ..case_forms import ExhibitForm, FoundBatchForm, WorkForm, details_form
from ..request import WorkspaceRequest


def _sent(workspace: WorkspaceRequest) -> tuple[Any, Any]:
    request = workspace.request
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def protect(workspace: WorkspaceRequest) -> HttpResponse:
    ticked, back = workspace.ticked(), workspace.back(workspace.url("asset_changelist"))
    assets, form, started = [visible.asset for visible in ticked], WorkForm(*_sent(workspace)), timezone.now()
    if not ticked:
        return workspace.refused(_("Tick the files to protect first."), back)
    try:
        lifecycle.check_protectable(assets)
    except lifecycle.NotProtectable as error:
        return workspace.refused(str(error), back)
    if not form.is_valid():
        return workspace.page("protect", _("Protect"), tab="cases", form=form, ticked=ticked)

    by, visibility = workspace.request.user, workspace.visibility
    cases = lifecycle.protect(assets, by=by, visibility=visibility, **form.cleaned_data)
    onward = (
        workspace.url("case_change", cases[0].pk) if len({*cases}) == 1 else workspace.url("case_changelist")
    )
    message = ngettext("Protected %(count)d file.", "Protected %(count)d files.", len(cases))
    message %= {"count": len(cases)}
    if earlier := len({case for case in cases if case.opened_at < started}):
        advice = ngettext(
            "%(count)d picture already had a case, which keeps the holder and licence that it named.",
            "%(count)d pictures already had cases, which keep the holders and licences that they named.",
            earlier,
        )
        return workspace.done(f"{message} {advice % {'count': earlier}}", onward, messages.WARNING)
    return workspace.done(message, onward)


def new_reference(workspace: WorkspaceRequest) -> HttpResponse:
    return _with_exhibit(workspace, Case.Kind.REFERENCE, _("Protect a reference picture"))


def new_finding(workspace: WorkspaceRequest) -> HttpResponse:
    return _with_exhibit(workspace, Case.Kind.FOUND, _("Open a case from a picture found elsewhere"))


def _with_exhibit(workspace: WorkspaceRequest, kind: Case.Kind, title: str) -> HttpResponse:
    upload, details = ExhibitForm(*_sent(workspace)), details_form(kind)(*_sent(workspace))
    if not (upload.is_valid() & details.is_valid()):
        return workspace.page("exhibit", title, tab="cases", forms=[upload, details])
    new = Case(kind=kind, **details.cleaned_data)
    case = _open(workspace, new, upload.cleaned_data["picture"])
    message = _("The case is open.") if case is new else _("This picture already has a case.")
    return workspace.done(message, workspace.url("case_change", case.pk))


def new_findings(workspace: WorkspaceRequest) -> HttpResponse:
    form = FoundBatchForm(*_sent(workspace))
    if not form.is_valid():
        return workspace.page("found_batch", _("Add many pictures found elsewhere"), tab="cases", form=form)
    found, opened = form.cleaned_data["found"], 0
    for row, picture in found:
        new = Case(kind=Case.Kind.FOUND, found_where=row.where, found_on=row.when)
        opened += _open(workspace, new, picture) is new
    message = ngettext("Opened %(count)d case.", "Opened %(count)d cases.", opened) % {"count": opened}
    if known := len(found) - opened:
        repeats = ngettext("%(count)d row already had one.", "%(count)d rows already had one.", known)
        message = f"{message} {repeats % {'count': known}}"
    return workspace.done(message, workspace.url("case_changelist"))


def _open(workspace: WorkspaceRequest, case: Case, picture: UploadedFile[bytes]) -> Case:
    picture.seek(0)
    by, visibility = workspace.request.user, workspace.visibility
    return lifecycle.open_with_exhibit(case, picture.name or "", picture.read(), by=by, visibility=visibility)
