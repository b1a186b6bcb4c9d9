"""Checks a delivery. delivery.js sends its files one at a time, and gathers the rows of the answers."""

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ....engine.core.errors import NoWorker
from ....engine.core.reasons import Reason
from ....engine.core.worklists.delivery import Status
from ....services.worklists.delivery import CSV_HEADER, MOST_AT_ONCE, SKIPPED, Checked, check_file
from ..request import WorkspaceRequest

_LABELS = {
    Status.NEW: gettext_lazy("New"),
    Status.HELD: gettext_lazy("Already held"),
    Status.BETTER: gettext_lazy("Better than ours"),
    Status.PROTECTED: gettext_lazy("Copy of a protected work"),
    SKIPPED: gettext_lazy("Skipped"),
}


def delivery(workspace: WorkspaceRequest) -> HttpResponse:
    form, files = workspace.request.POST, workspace.request.FILES.getlist("files")
    rows, problem = [Checked(form["skip"], reason=Reason.NOT_CHECKED.value)] if "skip" in form else [], ""
    if len(files) > MOST_AT_ONCE:
        problem = _("Send at most %(most)d files at once.") % {"most": MOST_AT_ONCE}
    else:
        try:
            for file in files:
                rows.append(check_file(_name_of(file, workspace), file, workspace.visibility))
        except NoWorker as error:
            problem = str(error)
    statuses = [row.status for row in rows]
    return workspace.page(
        "delivery",
        _("What is new in this delivery?"),
        tab="collection",
        rows=[(row, _LABELS[row.status]) for row in rows],
        counts=[
            (status, label, statuses.count(status))
            for status, label in _LABELS.items()
            if workspace.may_decide or status != Status.PROTECTED
        ],
        problem=problem,
        csv_header=CSV_HEADER,
    )


def _name_of(file: UploadedFile[bytes], workspace: WorkspaceRequest) -> str:
    """Django drops the folders from an upload's name, so the script sends them beside it."""
    return workspace.request.POST.get("path") or file.name or ""
