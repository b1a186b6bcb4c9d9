"""The queue of flags, and a flag's own page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from ....display.cases import RELATIONS
from ....models import Flag, name_of
from ....permissions import DECIDE
from ....services.cases import review
from ....services.cases.history import history_of, without_hidden_notes
from ....services.cases.queue import STATES, flags_in
from ....services.cases.visibility import VisibleFlag, visible_flags
from ....services.compare import Comparison
from ....services.users import users_with
from ...pagination import newest_first, one_or_404
from ..compared import comparison_context, image_urls
from ..request import WorkspaceRequest, as_id

_NOBODY = "nobody"


@dataclass(frozen=True)
class QueueFilter:
    """Links carry it from the queue to a flag's page, so that "Next open flag" stays within it."""

    state: str
    case: int | None
    relation: str
    assignee: str

    @classmethod
    def of(
        cls, workspace: WorkspaceRequest, case: int | None = None, default_state: str = "open"
    ) -> QueueFilter:
        query = workspace.request.GET
        return cls(
            query["state"] if query.get("state") in STATES else default_state,
            case or as_id(query.get("case")),
            query["relation"] if query.get("relation") in RELATIONS else "",
            query.get("assignee", ""),
        )

    @property
    def is_narrowed(self) -> bool:
        return bool(self.state != "all" or self.relation or self.assignee)

    @property
    def query(self) -> str:
        """Without the state, since the next flag is always an open one."""
        fields = {name: value for name, value in asdict(self).items() if value and name != "state"}
        return f"?{urlencode(fields)}" if fields else ""

    def flags(self, reviewers: dict[str, Any]) -> QuerySet[Flag]:
        flags = flags_in(self.state, self.case, self.relation)
        if self.assignee == _NOBODY or self.assignee in reviewers:
            return flags.filter(assignee=reviewers.get(self.assignee))
        return flags


def reviewers_by_name(workspace: WorkspaceRequest) -> dict[str, Any]:
    return {name_of(user): user for user in [workspace.request.user, *users_with(DECIDE)]}


def queue(workspace: WorkspaceRequest) -> HttpResponse:
    return workspace.page(
        "flags", _("Flags"), tab="flags", **queue_context(workspace, QueueFilter.of(workspace))
    )


def queue_context(workspace: WorkspaceRequest, chosen: QueueFilter) -> dict[str, Any]:
    reviewers = reviewers_by_name(workspace)
    page = workspace.paged(chosen.flags(reviewers), partial(visible_flags, visibility=workspace.visibility))
    prefetch_related_objects([row.flag for row in page.rows], "assignee")
    return {"page": page, "filter": chosen, "states": STATES, "relations": RELATIONS, "reviewers": reviewers}


def flags_by_id(workspace: WorkspaceRequest, keys: Sequence[int]) -> dict[int, VisibleFlag]:
    flags = Flag.objects.filter(pk__in=keys).select_related("case", "work_case")
    return visible_flags(list(flags), workspace.visibility)


def flag_or_404(workspace: WorkspaceRequest, key: int) -> VisibleFlag:
    return one_or_404(flags_by_id(workspace, [key]))


def flag_images(workspace: WorkspaceRequest, shown: VisibleFlag, comparison: Comparison) -> dict[str, str]:
    work, flagged = image_urls(workspace, comparison)
    if kept := shown.work_file.kept:
        work = workspace.url("case_work_preview", kept.pk)
    return {"first_image": work, "second_image": flagged}


def flag_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = flag_or_404(workspace, key)
    context: dict[str, Any] = {}
    if shown.pair:
        context = comparison_context(workspace, *shown.pair)
        context |= flag_images(workspace, shown, context["comparison"])
    branch = review.branch_of(shown, workspace.visibility)
    return workspace.page(
        "flag",
        _("Flag %(number)d: %(title)s") % {"number": key, "title": shown.title},
        tab="flags",
        shown=shown,
        flag=shown.flag,
        history=without_hidden_notes(history_of(shown.flag), workspace.visibility),
        reports=shown.flag.reports.only("flag", "frozen_at"),
        branch=branch,
        branch_revisions=revisions_of(branch),
        following_url=workspace.url("flag_next", key) + QueueFilter.of(workspace).query,
        reviewers=reviewers_by_name(workspace),
        **context,
    )


def next_flag(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    """Chosen now, and not when the link was drawn: a colleague may have decided flags since."""
    flag_or_404(workspace, key)
    chosen = replace(QueueFilter.of(workspace), state=Flag.Outcome.OPEN)
    show = partial(visible_flags, visibility=workspace.visibility)
    older = newest_first(chosen.flags(reviewers_by_name(workspace)), show, before=key).rows
    onward = workspace.url("flag_change", older[0].flag.pk) if older else workspace.url("flag_changelist")
    return HttpResponseRedirect(onward + chosen.query)


def revisions_of(flags: Sequence[VisibleFlag]) -> str:
    return ",".join(f"{shown.flag.pk}:{shown.flag.revision}" for shown in flags)
