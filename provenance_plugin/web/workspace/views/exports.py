from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from ....services import exports
from ..request import WorkspaceRequest


def export(workspace: WorkspaceRequest, key: int | None = None) -> StreamingHttpResponse:
    """Of one family, or of the library."""
    form = exports.FORMATS.get(workspace.request.GET.get("format", "json"))
    if form is None:
        raise Http404("No such format.")
    pieces = exports.export(form, workspace.visibility, key)
    if pieces is None:
        raise Http404("No such family.")
    file_name = f"{'library' if key is None else f'family-{key}'}.{form.extension}"
    return download(workspace, pieces, form.content_type, file_name)


def download(
    workspace: WorkspaceRequest, pieces: Iterator[bytes], content_type: str, file_name: str
) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _one_by_one(pieces) if isinstance(workspace.request, ASGIRequest) else pieces,
        content_type,
        headers={"Content-Disposition": content_disposition_header(as_attachment=True, filename=file_name)},
    )


async def _one_by_one(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a plain iterator to its end before sending anything."""
    next_piece = sync_to_async(lambda: next(pieces, None))
    while (piece := await next_piece()) is not None:
        yield piece
