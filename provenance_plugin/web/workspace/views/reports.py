from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from ....models import Report
from ....services.cases import evidence, review
from ..request import WorkspaceRequest
from .flags import flag_or_404


def live_report(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = flag_or_404(workspace, key)
    if not shown.pair:
        raise Http404("One of the two files is gone. Any frozen report is on the flag's page.")
    images = (workspace.url("asset_preview", end.asset.pk) for end in shown.pair)
    return _render(workspace, evidence.gather(shown.flag, *shown.pair, workspace.visibility), None, *images)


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
    return workspace.done(f"Report {key} is purged.", workspace.url("flag_change", report.flag_id))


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
        f"Evidence report: flag {facts['flag']['id']}",
        evidence=facts,
        comparison=facts["comparison"],
        frozen=frozen,
        first_image=images[0],
        second_image=images[1],
    )
