from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from ....models import Report
from ....services.cases import evidence, review
from ....services.compare import compare
from ..request import WorkspaceRequest
from .flags import flag_images, flag_or_404


def live_report(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = flag_or_404(workspace, key)
    if not shown.pair:
        advice = _("One of the two files was replaced or deleted, so only frozen reports are left.")
        return workspace.refused(advice, workspace.url("flag_change", key))
    comparison = compare(*shown.pair, workspace.visibility)
    facts = evidence.gather(shown.flag, comparison, workspace.visibility)
    return _render(workspace, facts, None, *flag_images(workspace, shown, comparison).values())


def frozen_report(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    report, thawed = _frozen_or_404(workspace, key)
    return _render(
        workspace,
        thawed,
        report,
        workspace.url("flag_frozen_work", key),
        workspace.url("flag_frozen_flagged", key),
    )


def frozen_work(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    return HttpResponse(bytes(_frozen_or_404(workspace, key)[0].work_preview), content_type="image/jpeg")


def frozen_flagged(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    return HttpResponse(bytes(_frozen_or_404(workspace, key)[0].flagged_preview), content_type="image/jpeg")


def purge(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    report = _frozen_or_404(workspace, key)[0]
    review.purge(report, workspace.request.user)
    return workspace.done(
        _("Report %(number)d is purged.") % {"number": key}, workspace.url("flag_change", report.flag_id)
    )


def _frozen_or_404(workspace: WorkspaceRequest, key: int) -> tuple[Report, dict[str, Any]]:
    report = get_object_or_404(Report, pk=key)
    if thawed := evidence.thaw(report, workspace.visibility):
        return report, thawed
    raise Http404("No such report.")


def _render(
    workspace: WorkspaceRequest, facts: dict[str, Any], frozen: Report | None, *images: str
) -> HttpResponse:
    return workspace.page(
        "evidence",
        _("Evidence report: flag %(number)d") % {"number": facts["flag"]["id"]},
        evidence=facts,
        comparison=facts["comparison"],
        frozen=frozen,
        first_image=images[0],
        second_image=images[1],
    )
