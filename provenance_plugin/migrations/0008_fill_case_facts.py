"""Gives the cases of format version 1 their works, and reads the facts back out of their flags' history."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import migrations

_CHUNK = 200
_EVENTS = {
    "Note": ("note", {}),
    "Reopened": ("reopened", {}),
    "Reopened: the flagged file was replaced": ("reopened", {"why": "file-replaced"}),
    "Raised again: the lineage supports it once more": ("raised-again", {}),
    "Withdrawn: one of the two files is gone": ("withdrawn", {"why": "file-gone"}),
    "Withdrawn: the lineage no longer supports it": ("withdrawn", {"why": "unsupported"}),
    "Withdrawn: its case was closed": ("withdrawn", {"why": "case-closed"}),
    "Assigned to nobody": ("assigned", {"to": ""}),
}


def _event(what: str) -> tuple[str, dict[str, Any]]:
    if what in _EVENTS:
        return _EVENTS[what]
    if what.startswith("Decided: "):
        return "decided", {"outcome": what.removeprefix("Decided: ").replace(" ", "-")}
    if what.startswith("Assigned to "):
        return "assigned", {"to": what.removeprefix("Assigned to ")}
    return "purged", {"report": int(what.removeprefix("Purged report "))}


def _chunks(rows: Any) -> Iterator[list[Any]]:
    done_to = 0
    while chunk := list(rows.filter(pk__gt=done_to).order_by("pk")[:_CHUNK]):
        yield chunk
        done_to = chunk[-1].pk


class _Upgrade:
    def __init__(self, apps: Any, alias: str) -> None:
        self.apps, self.alias = apps, alias

    def rows(self, model: str) -> Any:
        return self.apps.get_model("provenance_plugin", model).objects.using(self.alias)

    def events(self) -> None:
        events = self.rows("FlagEvent")
        for chunk in _chunks(events):
            for event in chunk:
                event.kind, event.facts = _event(event.what)
            events.bulk_update(chunk, ["kind", "facts"])

    def cases(self) -> None:
        cases, works, updates = self.rows("Case"), self.rows("Work"), self.rows("FlagUpdate")
        for chunk in _chunks(cases.exclude(subject=None).select_related("subject__content")):
            for case in chunk:
                case.subject_key = case.subject_id
            cases.bulk_update(chunk, ["subject_key"])
            updates.bulk_create(updates.model(case_id=case.pk) for case in chunk if not case.closed_at)
            works.bulk_create(
                works.model(
                    case_id=case.pk,
                    asset_id=case.subject_id,
                    asset_key=case.subject_id,
                    digest=_digest_of(case.subject),
                    name=case.subject.name,
                    first_seen_at=case.subject.first_seen_at,
                )
                for case in chunk
                if case.kind != "found"
            )

    def flags(self) -> None:
        flags = self.rows("Flag")
        for chunk in _chunks(flags.select_related("case", "work__content")):
            protected = self.rows("Work").filter(
                asset__in=[flag.work_id for flag in chunk], case__closed_at=None
            )
            work_cases = dict(protected.values_list("asset", "case"))
            for flag in chunk:
                flag.asset_key, flag.work_key = flag.asset_id or 0, flag.work_id or 0
                flag.work_digest = _digest_of(flag.work)
                flag.work_case_id = (
                    work_cases.get(flag.work_id) if flag.case.kind == "found" else flag.case_id
                )
            flags.bulk_update(chunk, ["asset_key", "work_key", "work_digest", "work_case"])

    def reports(self) -> None:
        """Their evidence stays as it was frozen. It is the only trace of assets that have been deleted."""
        for chunk in _chunks(self.rows("Report").only("flag", "evidence")):
            for report in chunk:
                comparison = report.evidence["comparison"]
                work, flagged = comparison["first"], comparison["second"]
                files = [work, flagged, *(step["file"] for step in comparison["chain"])]
                named = {file["asset"] for file in files if file}
                named |= {key for entry in report.evidence["corrections"] for key in entry["assets"]}
                present = set(self.rows("Asset").filter(pk__in=named).values_list("pk", flat=True))
                links = report.assets.through
                links.objects.using(self.alias).bulk_create(
                    links(report_id=report.pk, asset_id=key) for key in present
                )

                flag = self.rows("Flag").filter(pk=report.flag_id)
                flag.filter(asset=None).update(asset_key=flagged["asset"])
                flag.filter(work_digest="").update(work_key=work["asset"], work_digest=work["sha256"])
                cases = self.rows("Case").filter(flags=report.flag_id, subject=None).exclude(kind="found")
                cases.update(subject_key=work["asset"])
                if gone := named - present:
                    self._show_to_author(gone, report.evidence["history"][-1]["by"])

    def _show_to_author(self, asset_keys: set[int], name: str) -> None:
        """Whoever froze a report could see its files. Of anyone else, that is not known."""
        users = self.apps.get_model(settings.AUTH_USER_MODEL)._default_manager
        for user in users.filter(**{get_user_model().USERNAME_FIELD: name}).values_list("pk", flat=True):
            for key in asset_keys:
                deleted = self.rows("DeletedAsset").get_or_create(pk=key, defaults={"viewers": {}})[0]
                deleted.viewers[str(user)] = True
                deleted.save(using=self.alias)


def _digest_of(asset: Any) -> str:
    return asset.content.digest if asset and asset.content else ""


def fill(apps: Any, schema_editor: Any) -> None:
    upgrade = _Upgrade(apps, schema_editor.connection.alias)
    upgrade.events()
    upgrade.cases()
    upgrade.flags()
    upgrade.reports()


class Migration(migrations.Migration):
    dependencies = [("provenance_plugin", "0007_case_facts")]

    operations = [migrations.RunPython(fill)]
