from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import Http404, HttpResponse
from django.template.defaultfilters import pluralize

from ...access import one_or_404
from ...cases import reviewing
from ...cases.queue import STATES, flags_in
from ...cases.visibility import VisibleFlag, visible_flags
from ...comparing import compare
from ...engine.kinship import Kinship
from ...models import Flag, name_of
from ..desk import Desk, as_id

_LOOKED_AHEAD = 40


def queue(desk: Desk) -> HttpResponse:
    return desk.page(
        "flags", "Flags", tab="flags", **queue_context(desk, as_id(desk.request.GET.get("case")), "open")
    )


def queue_context(desk: Desk, case_id: int | None, default_state: str) -> dict[str, Any]:
    query = desk.request.GET
    state = query["state"] if query.get("state") in STATES else default_state
    relation = query["relation"] if query.get("relation") in list(Kinship) else ""
    flags = flags_in(state, case_id, relation)
    assignee, reviewers = query.get("assignee", ""), _reviewers(desk)
    if assignee == "nobody" or assignee in reviewers:
        flags = flags.filter(assignee=reviewers.get(assignee))
    page = desk.paged(flags, partial(visible_flags, sight=desk.sight))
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


def flag_or_404(desk: Desk, key: int) -> VisibleFlag:
    return one_or_404(visible_flags(list(Flag.objects.filter(pk=key).select_related("case")), desk.sight))


def flag_page(desk: Desk, key: int) -> HttpResponse:
    shown = flag_or_404(desk, key)
    context: dict[str, Any] = {}
    if shown.pair:
        context["comparison"] = compare(*shown.pair, desk.sight)
        context["first_image"], context["second_image"] = (
            desk.url("asset_preview", end.asset.pk) for end in shown.pair
        )
    older = flags_in("open").filter(pk__lt=key).order_by("-pk")[:_LOOKED_AHEAD]
    following = next(iter(visible_flags(list(older), desk.sight)), None)
    branch = reviewing.branch_of(shown, desk.sight)
    return desk.page(
        "flag",
        f"Flag {key}: {shown.title}",
        tab="flags",
        shown=shown,
        flag=shown.flag,
        reports=shown.flag.reports.only("flag", "frozen_at"),
        branch=branch,
        branch_revisions=_revisions(branch),
        following_url=desk.url("flag_change", following) if following else desk.url("flag_changelist"),
        reviewers=_reviewers(desk),
        **context,
    )


def review(desk: Desk) -> HttpResponse:
    """Decides, assigns or adds a note. Each flag is named as "id:revision"."""
    form, user = desk.request.POST, desk.request.user
    named = (text.partition(":") for value in form.getlist("flag") for text in value.split(","))
    seen = {as_id(key) or 0: as_id(revision) or 0 for key, _, revision in named}
    shown = list(
        visible_flags(list(Flag.objects.filter(pk__in=seen).select_related("case")), desk.sight).values()
    )
    if len(shown) < len(seen):
        raise Http404("No such flag.")
    back, note = desk.back(desk.url("flag_changelist")), form.get("note", "").replace("\0", "").strip()
    action, flags = form.get("action", ""), f"{len(shown)} flag{pluralize(len(shown))}"
    reviewers = {**_reviewers(desk), "": None}
    try:
        if not shown:
            problem = "Tick a flag first."
        elif action in Flag.Outcome.values:
            reviewing.decide(shown, seen, outcome := Flag.Outcome(action), desk.sight, user, note)
            onward = (
                form.get("then") if form.get("then", "").startswith(desk.url("flag_changelist")) else back
            )
            return desk.done(f"Marked {flags} as {outcome.label.lower()}.", onward or back)
        elif action == "assign" and form.get("assignee", "") in reviewers:
            reviewing.assign(shown, seen, reviewers[form.get("assignee", "")], user, note)
            return desk.done(f"Assigned {flags}.", back)
        elif action == "note" and note:
            reviewing.add_note(shown, user, note)
            return desk.done(f"Added a note to {flags}.", back)
        else:
            problem = "Write a note, or choose a decision or a reviewer."
    except reviewing.StaleFlag as error:
        problem = str(error)
    return desk.refused(f"{problem} Your note was: {note}" if note else problem, back)


def _reviewers(desk: Desk) -> dict[str, Any]:
    return {name_of(user): user for user in [desk.request.user, *reviewing.reviewers()]}


def _revisions(flags: Sequence[VisibleFlag]) -> str:
    return ",".join(f"{shown.flag.pk}:{shown.flag.revision}" for shown in flags)
