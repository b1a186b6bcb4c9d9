"""Search, export, and the state of the work."""

from typing import Any

from django.http import Http404, HttpResponse
from django.template.defaultfilters import pluralize
from django.utils.http import content_disposition_header

from .... import api
from ....engine.core.errors import NoWorker, UnreadablePicture
from ....models import Asset, Standing
from ....queue import status as progress
from ....services.exports import FORMATS, collect
from ..forms import SearchForm
from ..request import WorkspaceRequest

_COUNTED = 10_000  # a backfill's million would take a second to count
_MOST_HITS = 200
_MOST_EXPORTED = 50_000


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
            form.add_error("picture", f"The file cannot be used: {error}.")
    return workspace.page("search", "Search by picture", tab="search", form=form, **context)


def export(workspace: WorkspaceRequest, key: int | None = None) -> HttpResponse:
    """Of one family, or of the library."""
    name = workspace.request.GET.get("format", "json")
    if name not in FORMATS:
        raise Http404("No such format.")
    if key is None and Asset.objects.all()[_MOST_EXPORTED:].exists():
        advice = f"The library is too large for a page. Run: manage.py provenance_export --format {name}"
        return workspace.refused(advice, workspace.url("family_changelist"))
    collection, form = collect(workspace.visibility, key), FORMATS[name]
    if key is not None and not collection.files:
        raise Http404("No such family.")
    file_name = f"{'library' if key is None else f'family-{key}'}.{form.extension}"
    disposition = content_disposition_header(as_attachment=True, filename=file_name)
    return HttpResponse(
        form.write(collection), form.content_type, headers={"Content-Disposition": disposition}
    )


def status(workspace: WorkspaceRequest) -> HttpResponse:
    lists = {
        "skipped": Asset.objects.standing(Standing.SKIPPED),
        "failing": progress.failing_assets(),
        "pending": Asset.objects.standing(Standing.PENDING),
    }
    counts = progress.count_unanalysed(at_most=_COUNTED)
    shown = workspace.request.GET.get("show", "")
    shown = (
        shown
        if shown in lists
        else next((name for name in ("failing", "skipped") if counts[name]), "pending")
    )
    return workspace.page(
        "status",
        "Status",
        tab="status",
        counts={
            name: f"{min(count, _COUNTED):,}{'+' * (count >= _COUNTED)}" for name, count in counts.items()
        },
        health=progress.Health.now(),
        shown=shown,
        page=workspace.paged(lists[shown].select_related("content"), workspace.visibility.among),
    )


def retry(workspace: WorkspaceRequest) -> HttpResponse:
    ids, back = (
        [visible.asset.pk for visible in workspace.ticked()],
        workspace.back(workspace.url("asset_status")),
    )
    if not ids:
        return workspace.refused("Tick the files to retry first.", back)
    progress.retry(Asset.objects.filter(pk__in=ids), urgent=True)
    return workspace.done(f"{len(ids)} file{pluralize(len(ids))} will be read again.", back)
