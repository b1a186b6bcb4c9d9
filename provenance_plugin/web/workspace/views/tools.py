"""Search, and the state of the work."""

from typing import Any

from django.http import HttpResponse
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from .... import api
from ....display.wording import reason_in_words
from ....engine.core.errors import NoWorker, UnreadablePicture
from ....models import Asset, Standing
from ....queue import status as progress
from ..forms import SearchForm
from ..request import WorkspaceRequest
from ..standings import table_rows

_COUNTED = 10_000  # a backfill's million would take a second to count
_MOST_HITS = 200


def search(workspace: WorkspaceRequest) -> HttpResponse:
    request = workspace.request
    form = SearchForm(request.POST, request.FILES) if request.method == "POST" else SearchForm()
    context: dict[str, Any] = {}
    if form.is_valid():
        picture = form.cleaned_data["picture"]
        try:
            hits = api.search(picture, request=request)
            context = {"searched": picture.name, "hits": hits[:_MOST_HITS], "more": len(hits[_MOST_HITS:])}
        except NoWorker as error:
            form.add_error(None, str(error))
        except UnreadablePicture as error:
            form.add_error(
                "picture", _("The file cannot be used: %(reason)s.") % {"reason": reason_in_words(error)}
            )
    return workspace.page("search", _("Search by picture"), tab="search", form=form, **context)


def status(workspace: WorkspaceRequest) -> HttpResponse:
    lists = {
        "pending": (_("pending"), Asset.objects.standing(Standing.PENDING)),
        "skipped": (_("skipped"), Asset.objects.standing(Standing.SKIPPED)),
        "failing": (_("failing"), progress.failing_assets()),
        "missing": (_("missing"), Asset.objects.missing()),
        "passed_over": (_("passed over"), Asset.objects.standing(Standing.NOT_A_PICTURE)),
    }
    counts = progress.count_unanalysed(at_most=_COUNTED)
    shown = workspace.request.GET.get("show", "")
    if shown not in lists:
        shown = next((name for name in ("failing", "missing", "skipped") if counts[name]), "pending")
    page = workspace.paged(lists[shown][1].select_related("content"), workspace.visibility.among)
    return workspace.page(
        "status",
        _("Status"),
        tab="status",
        counts=[(name, label, _as_count(counts[name])) for name, (label, _assets) in lists.items()],
        health=progress.Health.now(),
        shown=shown,
        page=page,
        rows=table_rows(workspace, page),
    )


def _as_count(count: int) -> str:
    return number_format(min(count, _COUNTED), force_grouping=True) + "+" * (count >= _COUNTED)


def retry(workspace: WorkspaceRequest) -> HttpResponse:
    ids, back = (
        [visible.asset.pk for visible in workspace.ticked()],
        workspace.back(workspace.url("asset_status")),
    )
    if not ids:
        return workspace.refused(_("Tick the files to retry first."), back)
    progress.retry(Asset.objects.filter(pk__in=ids), urgent=True)
    done = ngettext("%(count)d file will be read again.", "%(count)d files will be read again.", len(ids))
    return workspace.done(done % {"count": len(ids)}, back)
