"""The front page, the four worklists, and the review of files to retire."""

from collections import defaultdict

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from ....engine.core.worklists import Worklist
from ....models import Disposal
from ....services.worklists import disposals, totals
from ....services.worklists.listing import Listing
from ....sources import field_sources, sources_of
from ...pagination import PAGE_SIZE, Page
from ..request import WorkspaceRequest, as_id
from .exports import download

Outcome = Disposal.Outcome

_HANDED_OVER_AT_ONCE = 100  # Wagtail's page takes the keys in its address.
_TITLES = {
    Worklist.RETIRE: gettext_lazy("What can we retire?"),
    Worklist.BEST: gettext_lazy("Which is our best version?"),
    Worklist.WEB_COPIES: gettext_lazy("Which masters do we lack?"),
    Worklist.CREDITS: gettext_lazy("Whose credit was lost?"),
}


def overview(workspace: WorkspaceRequest) -> HttpResponse:
    visibility, limit = workspace.visibility, _limit(workspace)
    answers = [
        (name, title, workspace.url(f"collection_{name}"), totals.total_of(Listing(name, visibility), limit))
        for name, title in _TITLES.items()
    ]
    counts, is_complete = totals.make_up(visibility, limit)
    files = sum(counts.values())
    return workspace.page(
        "overview",
        _("Collection"),
        tab="collection",
        answers=answers,
        bars=[(standing, count, 100 * count / files) for standing, count in counts.items()],
        make_up=totals.Total(files, is_complete=is_complete),
        is_partial=not (is_complete and all(answer[-1].is_complete for answer in answers)),
    )


def worklist(workspace: WorkspaceRequest, name: Worklist) -> HttpResponse:
    listing = _listing(workspace, name)
    total = totals.total_of(listing, _limit(workspace))
    return workspace.page(
        "retire" if name == Worklist.RETIRE else "worklist",
        str(_TITLES[name]),
        tab="collection",
        name=name,
        page=Page(*listing.page(PAGE_SIZE, as_id(workspace.request.GET.get("before")))),
        total=total,
        is_partial=not total.is_complete,
        outcome=listing.outcome,
        outcomes=Outcome.choices,
        may_undo=name == Worklist.RETIRE and disposals.last_action(workspace.request.user),
    )


def export(workspace: WorkspaceRequest) -> StreamingHttpResponse:
    name = workspace.request.GET.get("list", Worklist.RETIRE)
    if name not in list(Worklist):
        raise Http404("No such list.")
    listing = _listing(workspace, Worklist(name))
    file_name = f"{name}.csv" if listing.outcome == Outcome.OPEN else f"decided-to-{listing.outcome}.csv"
    return download(workspace, map(str.encode, listing.as_csv()), "text/csv; charset=utf-8", file_name)


def decide(workspace: WorkspaceRequest) -> HttpResponse:
    ids, outcome = [visible.asset.pk for visible in workspace.ticked()], workspace.request.POST.get("outcome")
    if not 0 < len(ids) <= disposals.MOST_AT_ONCE or outcome not in Outcome.values:
        problem = _("Tick from 1 to %(most)d files, and choose what becomes of them.")
        return workspace.refused(problem % {"most": disposals.MOST_AT_ONCE}, _back(workspace))
    count = disposals.decide(ids, outcome, workspace.visibility, workspace.request.user)
    if count < len(ids):
        problem = _(
            "Changed %(count)d of %(all)d. The rest were decided meanwhile, or are no longer redundant."
        )
        return workspace.refused(problem % {"count": count, "all": len(ids)}, _back(workspace))
    return workspace.done(_moved(count, Outcome(outcome)), _back(workspace))


def retire_twins(workspace: WorkspaceRequest) -> HttpResponse:
    count, is_all = disposals.retire_exact_twins(workspace.visibility, workspace.request.user)
    more = "" if is_all else " " + _("Apply the rule again for the rest.")
    return workspace.done(_moved(count, Outcome.RETIRE) + more, _back(workspace))


def undo(workspace: WorkspaceRequest) -> HttpResponse:
    if disposals.undo(workspace.request.user):
        return workspace.done(_("Your last decision was undone."), _back(workspace))
    return workspace.refused(_("You have no decision to undo."), _back(workspace))


def hand_over(workspace: WorkspaceRequest) -> HttpResponse:
    """Only files that are still redundant now get here, whatever was decided about them before."""
    listing = Listing(Worklist.RETIRE, workspace.visibility, Outcome.RETIRE)
    page = Page(*listing.page(_HANDED_OVER_AT_ONCE, as_id(workspace.request.GET.get("before"))))
    by_source = defaultdict(list)
    for row in page.rows:
        by_source[row.file.asset.source].append(row)
    groups = []
    for label, rows in by_source.items():
        source, form = field_sources().get(label), None
        if source and len(sources_of(source.model)) == 1:  # A row would take its other files with it.
            keys = [row.file.asset.object_id for row in rows]
            form = workspace.shell.delete_page(workspace.request, source.model, keys)
        groups.append((rows, form))
    return workspace.page(
        "hand_over",
        _("Hand over for deletion"),
        tab="collection",
        name=Worklist.RETIRE,
        outcome=Outcome.RETIRE,
        page=page,
        groups=groups,
    )


def _listing(workspace: WorkspaceRequest, name: Worklist) -> Listing:
    outcome = workspace.request.GET.get("outcome", "")
    is_chosen = name == Worklist.RETIRE and outcome in Outcome.values
    return Listing(name, workspace.visibility, outcome if is_chosen else Outcome.OPEN)


def _limit(workspace: WorkspaceRequest) -> int:
    return totals.THOROUGH if workspace.request.GET.get("count") == "more" else totals.QUICK


def _moved(count: int, outcome: Disposal.Outcome) -> str:
    message = ngettext("Moved %(count)d file to “%(list)s”.", "Moved %(count)d files to “%(list)s”.", count)
    return message % {"count": count, "list": outcome.label}


def _back(workspace: WorkspaceRequest) -> str:
    return workspace.back(workspace.url("collection_retire"))
