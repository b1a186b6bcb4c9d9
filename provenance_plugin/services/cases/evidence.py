"""What an evidence report says, as JSON: live from the library, or frozen when its flag was decided."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django.utils import timezone

from ...conf import config
from ...models import Asset, Correction, Flag, FlagEvent, Report
from ..compare import compare
from ..corrections import visible_corrections
from ..visibility import AssetVisibility, Visible


def gather(flag: Flag, work: Visible, flagged: Visible, visibility: AssetVisibility) -> dict[str, Any]:
    comparison, case = compare(work, flagged, visibility), flag.case
    files = [comparison.first, comparison.second, *(step.file for step in comparison.chain if step.file)]
    made = list(Correction.objects.in_force_on({file.sha256 for file in files}))
    return {
        "made_at": _time(timezone.now()),
        "software": f"Provenance {version('provenance-plugin')}, method {config().method}",
        "case": {
            "id": case.pk,
            "kind": case.get_kind_display(),
            "rights_holder": case.rights_holder,
            "licence_note": case.licence_note,
            "found_where": case.found_where,
            "found_on": case.found_on.isoformat() if case.found_on else "",
        },
        "flag": {"id": flag.pk, "relation": flag.get_relation_display(), "raised_at": _time(flag.raised_at)},
        "comparison": asdict(comparison),
        "corrections": [
            {
                "assets": [end.asset.pk for end in (shown.a, shown.b) if end],
                "at": _time(shown.correction.made_at),
                "by": shown.correction.by,
                "what": shown.sentence,
                "note": shown.correction.reason,
            }
            for shown in visible_corrections(made, visibility).values()
        ],
        **review_of(flag),
    }


def review_of(flag: Flag) -> dict[str, Any]:
    return {
        "outcome": flag.get_outcome_display(),
        "withdrawn": flag.withdrawn_at is not None,
        "history": [
            {"at": _time(event.at), "by": event.by, "what": event.what, "note": event.note}
            for event in FlagEvent.objects.filter(flag=flag)
        ],
    }


def thaw(report: Report, visibility: AssetVisibility) -> dict[str, Any] | None:
    """Without what this viewer may not see of the assets that remain; None if that is one of its two."""
    evidence = report.evidence
    comparison = evidence["comparison"]
    named = Asset.objects.in_bulk(_assets_in(evidence))
    hidden = named.keys() - visibility.among(named.values()).keys()
    if hidden & {comparison["first"]["asset"], comparison["second"]["asset"]}:
        return None
    chain = comparison["chain"]
    masked = {
        number for number, step in enumerate(chain, 1) if step["file"] and step["file"]["asset"] in hidden
    }
    comparison["chain"] = [
        {"file": None, "made_from": step["made_from"]}
        if number in masked
        else step | ({"credit_changes": ""} if step["made_from"] in masked else {})
        for number, step in enumerate(chain, 1)
    ]
    evidence["corrections"] = [entry for entry in evidence["corrections"] if not hidden & {*entry["assets"]}]
    return evidence


def _assets_in(evidence: dict[str, Any]) -> Iterator[int]:
    comparison = evidence["comparison"]
    files = [comparison["first"], comparison["second"], *(step["file"] for step in comparison["chain"])]
    yield from (file["asset"] for file in files if file)
    yield from (key for entry in evidence["corrections"] for key in entry["assets"])


def _time(moment: Any) -> str:
    return moment.isoformat(" ", "seconds")
