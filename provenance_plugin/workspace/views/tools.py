"""Search, export, and the state of the work."""

from typing import Any

from django.http import Http404, HttpResponse
from django.template.defaultfilters import pluralize
from django.utils.http import content_disposition_header

from ... import api
from ... import status as progress
from ...engine.errors import NoWorker, UnreadablePicture
from ...exports import FORMATS, collect
from ...models import Asset, Standing
from ..desk import Desk
from ..forms import SearchForm

_COUNTED = 10_000  # a backfill's million would take a second to count
_MOST_HITS = 200
_MOST_EXPORTED = 50_000


def search(desk: Desk) -> HttpResponse:
    request = desk.request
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
    return desk.page("search", "Search by picture", tab="search", form=form, **context)


def export(desk: Desk, key: int | None = None) -> HttpResponse:
    """Of one family, or of the library."""
    name = desk.request.GET.get("format", "json")
    if name not in FORMATS:
        raise Http404("No such format.")
    if key is None and Asset.objects.all()[_MOST_EXPORTED:].exists():
        advice = f"The library is too large for a page. Run: manage.py provenance_export --format {name}"
        return desk.refused(advice, desk.url("family_changelist"))
    collection, form = collect(desk.sight, key), FORMATS[name]
    if key is not None and not collection.files:
        raise Http404("No such family.")
    file_name = f"{'library' if key is None else f'family-{key}'}.{form.extension}"
    disposition = content_disposition_header(as_attachment=True, filename=file_name)
    return HttpResponse(
        form.write(collection), form.content_type, headers={"Content-Disposition": disposition}
    )


def status(desk: Desk) -> HttpResponse:
    lists = {
        "skipped": Asset.objects.standing(Standing.SKIPPED),
        "failing": progress.failing_assets(),
        "pending": Asset.objects.standing(Standing.PENDING),
    }
    counts = progress.count_unanalysed(at_most=_COUNTED)
    shown = desk.request.GET.get("show", "")
    shown = (
        shown
        if shown in lists
        else next((name for name in ("failing", "skipped") if counts[name]), "pending")
    )
    return desk.page(
        "status",
        "Status",
        tab="status",
        counts={
            name: f"{min(count, _COUNTED):,}{'+' * (count >= _COUNTED)}" for name, count in counts.items()
        },
        health=progress.Health.now(),
        shown=shown,
        page=desk.paged(lists[shown].select_related("content"), desk.sight.among),
    )


def retry(desk: Desk) -> HttpResponse:
    ids, back = [visible.asset.pk for visible in desk.ticked()], desk.back(desk.url("asset_status"))
    if not ids:
        return desk.refused("Tick the files to retry first.", back)
    progress.retry(Asset.objects.filter(pk__in=ids), urgent=True)
    return desk.done(f"{len(ids)} file{pluralize(len(ids))} will be read again.", back)
