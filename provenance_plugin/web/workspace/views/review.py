"""Takes the form under the queue and under a flag: a decision, an assignment or a note."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ....models import Flag
from ....services.cases import review
from ....services.cases.visibility import VisibleFlag
from ..case_forms import ReviewForm
from ..request import WorkspaceRequest, as_id
from .flags import flags_by_id, reviewers_by_name

_UNSAVED = "#unsaved"  # tells review.js to put back what was typed


def review_flags(workspace: WorkspaceRequest) -> HttpResponse:
    """Each flag is named as "id:revision"."""
    sent, user = workspace.request.POST, workspace.request.user
    named = (text.partition(":") for value in sent.getlist("flag") for text in value.split(","))
    seen = {as_id(key) or 0: as_id(revision) or 0 for key, _colon, revision in named}
    shown = list(flags_by_id(workspace, list(seen)).values())
    if len(shown) < len(seen):
        raise Http404("No such flag.")
    form, action, count = ReviewForm(sent), sent.get("action", ""), len(shown)
    reviewers = {**reviewers_by_name(workspace), "": None}
    try:
        if not shown:
            problem = _("Tick a flag first.")
        elif not form.is_valid():
            problem = " ".join(str(error) for errors in form.errors.values() for error in errors)
        elif action in Flag.Outcome.values:
            return _decide(workspace, shown, seen, Flag.Outcome(action), form.cleaned_data)
        elif action == "assign" and sent.get("assignee", "") in reviewers:
            review.assign(shown, seen, reviewers[sent.get("assignee", "")], user, form.cleaned_data["note"])
            message = ngettext("Assigned %(count)d flag.", "Assigned %(count)d flags.", count)
            return workspace.done(message % {"count": count}, _back(workspace))
        elif action == "note" and form.cleaned_data["note"]:
            review.add_note(shown, user, form.cleaned_data["note"])
            message = ngettext("Added a note to %(count)d flag.", "Added a note to %(count)d flags.", count)
            return workspace.done(message % {"count": count}, _back(workspace))
        else:
            problem = _("Write a note, or choose a decision or a reviewer.")
    except review.StaleFlag as error:
        problem = str(error)
    if note := sent.get("note", "").strip():
        problem = _("%(problem)s Your note was: %(note)s") % {"problem": problem, "note": note}
    return workspace.refused(problem, _back(workspace) + _UNSAVED)


def _decide(
    workspace: WorkspaceRequest,
    shown: Sequence[VisibleFlag],
    seen: review.Revisions,
    outcome: Flag.Outcome,
    typed: dict[str, Any],
) -> HttpResponse:
    sent = workspace.request.POST
    review.check_unchanged(shown, seen)
    overruled = [one for one in shown if _overrules(one.flag, outcome, typed)]
    if sent.get("overrule") == "no":
        shown = [one for one in shown if one not in overruled]
    elif overruled and sent.get("overrule") != "yes" and (outcome != Flag.Outcome.OPEN or len(shown) > 1):
        return workspace.page(  # "Reopen" on one flag says clearly enough what it does
            "overrule",
            _("Overrule a decision?"),
            tab="flags",
            outcome=outcome,
            overruled=[(one, review.decision_of(one.flag)) for one in overruled],
            others=len(shown) - len(overruled),
            fields=[(name, value) for name, values in sent.lists() for value in values],
            back=_back(workspace) + _UNSAVED,
        )
    count = review.decide(shown, seen, outcome, workspace.visibility, workspace.request.user, **typed)
    message = ngettext(
        "Marked %(count)d flag as %(outcome)s.", "Marked %(count)d flags as %(outcome)s.", count
    )
    onward = sent.get("then", "")
    if outcome == Flag.Outcome.OPEN or not onward.startswith(workspace.url("flag_changelist")):
        onward = _back(workspace)
    return workspace.done(message % {"count": count, "outcome": outcome.label.lower()}, onward)


def _overrules(flag: Flag, outcome: Flag.Outcome, typed: dict[str, Any]) -> bool:
    if flag.outcome == outcome == Flag.Outcome.LICENSED:
        return (flag.licensee, flag.licence_ends) != (typed["licensee"], typed["licence_ends"])
    return flag.outcome not in (Flag.Outcome.OPEN, outcome)


def _back(workspace: WorkspaceRequest) -> str:
    return workspace.back(workspace.url("flag_changelist"))
