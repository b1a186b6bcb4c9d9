"""What an evidence report says, as JSON: live from the library, or frozen when its flag was decided."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django.utils import timezone

from ...conf import config
from ...models import Correction, Flag, Report
from ..compare import Comparison
from ..corrections import State, VisibleCorrection, visible_corrections
from ..visibility import AssetVisibility
from .history import history_of, time_of, without_hidden_notes
from .visibility import known_assets


def gather(flag: Flag, comparison: Comparison, visibility: AssetVisibility) -> dict[str, Any]:
    case = flag.case
    files = [comparison.first, comparison.second, *(step.file for step in comparison.chain if step.file)]
    made = list(Correction.objects.in_force_on({file.sha256 for file in files}))
    return {
        "made_at": time_of(timezone.now()),
        "software": f"Provenance {version('provenance-plugin')}",
        "method": config().method,
        "case": {
            "id": case.pk,
            "kind": case.kind,
            "work_case": flag.work_case_id,
            # A found picture's own case may name a holder whom the work's case does not.
            "rights_holder": flag.rights.rights_holder or case.rights_holder,
            "licence_note": flag.rights.licence_note or case.licence_note,
            "found_where": case.found_where,
            "found_on": case.found_on.isoformat() if case.found_on else "",
        },
        "flag": {
            "id": flag.pk,
            "relation": flag.relation,
            "second_shot": flag.second_shot,
            "places": flag.places,
            "raised_at": time_of(flag.raised_at),
        },
        "comparison": asdict(comparison),
        "corrections": [
            {
                "assets": _assets_of(shown),
                "at": time_of(shown.correction.made_at),
                "by": shown.correction.by,
                "correction": shown.facts(),
                "note": shown.correction.reason,
            }
            for shown in visible_corrections(made, visibility).values()
            if shown.state == State.IN_FORCE
        ],
        **review_of(flag, visibility),
    }


def _assets_of(shown: VisibleCorrection) -> list[int]:
    """Its reason can name a deleted file too."""
    ends = (shown.a, shown.correction.a_asset), (shown.b, shown.correction.b_asset)
    return [key for end, chosen in ends if (key := end.asset.pk if end else chosen)]


def review_of(flag: Flag, visibility: AssetVisibility) -> dict[str, Any]:
    licensee, ends = flag.licence
    return {
        "outcome": flag.outcome,
        "licence": {"licensee": licensee, "ends": ends.isoformat() if ends else None},
        "withdrawn": flag.withdrawn_at is not None,
        "history": without_hidden_notes(history_of(flag), visibility),
    }


def thaw(report: Report, visibility: AssetVisibility) -> dict[str, Any] | None:
    """Without the assets of which this viewer may not be told; None if that is one of its two."""
    evidence = report.evidence
    comparison = evidence["comparison"]
    named = set(assets_in(evidence))
    hidden = named - known_assets(named, visibility).keys()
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
    evidence["history"] = without_hidden_notes(evidence["history"], visibility)
    return evidence


def assets_in(evidence: dict[str, Any]) -> Iterator[int]:
    comparison = evidence["comparison"]
    files = [comparison["first"], comparison["second"], *(step["file"] for step in comparison["chain"])]
    yield from (file["asset"] for file in files if file)
    yield from (key for entry in evidence["corrections"] for key in entry["assets"])
