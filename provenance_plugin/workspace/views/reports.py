from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from ...cases import evidence, reviewing
from ...models import Report
from ..desk import Desk
from .flags import flag_or_404


def live_report(desk: Desk, key: int) -> HttpResponse:
    shown = flag_or_404(desk, key)
    if not shown.pair:
        raise Http404("One of the two files is gone. Any frozen report is on the flag's page.")
    images = (desk.url("asset_preview", end.asset.pk) for end in shown.pair)
    return _render(desk, evidence.gather(shown.flag, *shown.pair, desk.sight), None, *images)


def frozen_report(desk: Desk, key: int) -> HttpResponse:
    report, thawed = _frozen_or_404(desk, key)
    return _render(
        desk, thawed, report, desk.url("flag_frozen_work", key), desk.url("flag_frozen_flagged", key)
    )


def frozen_work(desk: Desk, key: int) -> HttpResponse:
    return HttpResponse(bytes(_frozen_or_404(desk, key)[0].work_preview), content_type="image/jpeg")


def frozen_flagged(desk: Desk, key: int) -> HttpResponse:
    return HttpResponse(bytes(_frozen_or_404(desk, key)[0].flagged_preview), content_type="image/jpeg")


def purge(desk: Desk, key: int) -> HttpResponse:
    report = _frozen_or_404(desk, key)[0]
    reviewing.purge(report, desk.request.user)
    return desk.done(f"Report {key} is purged.", desk.url("flag_change", report.flag_id))


def _frozen_or_404(desk: Desk, key: int) -> tuple[Report, dict[str, Any]]:
    report = get_object_or_404(Report, pk=key)
    if thawed := evidence.thaw(report, desk.sight):
        return report, thawed
    raise Http404("No such report.")


def _render(desk: Desk, facts: dict[str, Any], frozen: Report | None, *images: str) -> HttpResponse:
    return desk.page(
        "evidence",
        f"Evidence report: flag {facts['flag']['id']}",
        evidence=facts,
        comparison=facts["comparison"],
        frozen=frozen,
        first_image=images[0],
        second_image=images[1],
    )
