from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import Http404, HttpResponse
from django.template.defaultfilters import pluralize

from ....engine.core.kinship import Kinship
from ....models import Flag, name_of
from ....services.cases import review
from ....services.cases.queue import STATES, flags_in
from ....services.cases.visibility import VisibleFlag, visible_flags
from ....services.compare import compare
from ...pagination import one_or_404
from ..request import WorkspaceRequest, as_id

_LOOKED_AHEAD = 40


def queue(workspace: WorkspaceRequest) -> HttpResponse:
    return workspace.page(
        "flags",
        "Flags",
        tab="flags",
        **queue_context(workspace, as_id(workspace.request.GET.get("case")), "open"),
    )


def queue_context(workspace: WorkspaceRequest, case_id: int | None, default_state: str) -> dict[str, Any]:
    query = workspace.request.GET
    state = query["state"] if query.get("state") in STATES else default_state
    relation = query["relation"] if query.get("relation") in list(Kinship) else ""
    flags = flags_in(state, case_id, relation)
    assignee, reviewers = query.get("assignee", ""), _reviewers(workspace)
    if assignee == "nobody" or assignee in reviewers:
        flags = flags.filter(assignee=reviewers.get(assignee))
    page = workspace.paged(flags, partial(visible_flags, visibility=workspace.visibility))
    prefetch_related_objects([row.flag for row in page.rows], "assignee")
    return {
        "page": page,
        "states": STATES,
        "state": state,
        "relations": [kind for kind in Kinship if kind != Kinship.SAME_SCENE],
        "relation": relation,
        "assignee": assignee,
        "reviewers": reviewers,
    }


def flag_or_404(workspace: WorkspaceRequest, key: int) -> VisibleFlag:
    return one_or_404(
        visible_flags(list(Flag.objects.filter(pk=key).select_related("case")), workspace.visibility)
    )


def flag_page(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = flag_or_404(workspace, key)
    context: dict[str, Any] = {}
    if shown.pair:
        context["comparison"] = compare(*shown.pair, workspace.visibility)
        context["first_image"], context["second_image"] = (
            workspace.url("asset_preview", end.asset.pk) for end in shown.pair
        )
    older = flags_in("open").filter(pk__lt=key).order_by("-pk")[:_LOOKED_AHEAD]
    following = next(iter(visible_flags(list(older), workspace.visibility)), None)
    branch = review.branch_of(shown, workspace.visibility)
    return workspace.page(
        "flag",
        f"Flag {key}: {shown.title}",
        tab="flags",
        shown=shown,
        flag=shown.flag,
        reports=shown.flag.reports.only("flag", "frozen_at"),
        branch=branch,
        branch_revisions=_revisions(branch),
        following_url=workspace.url("flag_change", following)
        if following
        else workspace.url("flag_changelist"),
        reviewers=_reviewers(workspace),
        **context,
    )


def review_flags(workspace: WorkspaceRequest) -> HttpResponse:
    """Decides, assigns or adds a note. Each flag is named as "id:revision"."""
    form, user = workspace.request.POST, workspace.request.user
    named = (text.partition(":") for value in form.getlist("flag") for text in value.split(","))
    seen = {as_id(key) or 0: as_id(revision) or 0 for key, _, revision in named}
    shown = list(
        visible_flags(
            list(Flag.objects.filter(pk__in=seen).select_related("case")), workspace.visibility
        ).values()
    )
    if len(shown) < len(seen):
        raise Http404("No such flag.")
    back, note = (
        workspace.back(workspace.url("flag_changelist")),
        form.get("note", "").replace("\0", "").strip(),
    )
    action, flags = form.get("action", ""), f"{len(shown)} flag{pluralize(len(shown))}"
    reviewers = {**_reviewers(workspace), "": None}
    try:
        if not shown:
            problem = "Tick a flag first."
        elif action in Flag.Outcome.values:
            review.decide(shown, seen, outcome := Flag.Outcome(action), workspace.visibility, user, note)
            onward = (
                form.get("then")
                if form.get("then", "").startswith(workspace.url("flag_changelist"))
                else back
            )
            return workspace.done(f"Marked {flags} as {outcome.label.lower()}.", onward or back)
        elif action == "assign" and form.get("assignee", "") in reviewers:
            review.assign(shown, seen, reviewers[form.get("assignee", "")], user, note)
            return workspace.done(f"Assigned {flags}.", back)
        elif action == "note" and note:
            review.add_note(shown, user, note)
            return workspace.done(f"Added a note to {flags}.", back)
        else:
            problem = "Write a note, or choose a decision or a reviewer."
    except review.StaleFlag as error:
        problem = str(error)
    return workspace.refused(f"{problem} Your note was: {note}" if note else problem, back)


def _reviewers(workspace: WorkspaceRequest) -> dict[str, Any]:
    return {name_of(user): user for user in [workspace.request.user, *review.reviewers()]}


def _revisions(flags: Sequence[VisibleFlag]) -> str:
    return ",".join(f"{shown.flag.pk}:{shown.flag.revision}" for shown in flags)
