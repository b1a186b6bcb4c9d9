"""Brings our copies of a IIIF collection's images into step with it."""

from collections import deque
from collections.abc import Callable, Iterator
from http import HTTPStatus

from django.utils import timezone
from django.utils.translation import gettext as _

from ..engine.media.limits import MOST_BYTES
from ..models import exclusively
from ..models.chunks import in_chunks
from ..queue.dispatch import wake_workers
from ..sources.entries import object_id_for
from ..sources.iiif import IiifSource
from ..sources.iiif_documents import Document, Image, read_document
from ..sources.web_client import FetchFailed, Refused
from .entries import has_copy, keep_copy, remove_entries

_MOST_DOCUMENT_BYTES = 64 << 20  # A manifest takes a kilobyte or two for each canvas.
_MOST_DOCUMENTS = 1_000_000  # ends the walk of a server whose pages never do
_ACCEPT = {"Accept": "application/ld+json, application/json"}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class IiifListing:
    def __init__(self, source: IiifSource, *, forget_missing: bool) -> None:
        self._source, self._forget_missing = source, forget_missing
        self._client = source.client()
        self._started = timezone.now()
        self._manifests_read: set[str] = set()  # those that held an image
        self._is_whole = True  # Every collection and manifest was read.

    def run(self, advance: Callable[[int], object]) -> Iterator[str]:
        """Gives what went wrong, in words. `advance` is told how many more images have been listed."""
        waiting, seen = deque([self._source.url]), {self._source.url}
        for _count in range(_MOST_DOCUMENTS):
            if not waiting:
                break
            url = waiting.popleft()
            try:
                document = self._read(url)
            except FetchFailed as error:
                self._is_whole = False
                yield f"{url!r}: {error}"
                continue
            waiting += (link for link in dict.fromkeys(document.links) if link not in seen)
            seen.update(document.links)
            for image in document.images:
                self._manifests_read.add(url)
                try:
                    self._record(image, url)
                except FetchFailed as error:
                    yield f"{image.identity!r}: {error}"
                except OSError as error:  # It is our own disk, so every other image would be fetched in vain.
                    yield _("A copy could not be stored: %(reason)s") % {"reason": error}
                    return
                advance(1)
            wake_workers()
        if waiting:
            self._is_whole = False
            yield _("It has over %(count)d collections, pages and manifests.") % {"count": _MOST_DOCUMENTS}
        yield from self._remove_withdrawn()

    def _read(self, url: str) -> Document:
        with self._client.get(url, _ACCEPT, _MOST_DOCUMENT_BYTES) as reply:
            return read_document(reply.body.read(), reply.url)

    def _record(self, image: Image, manifest: str) -> None:
        rows = self._source.rows_among([object_id_for(image.identity)])
        entry = rows.first()
        if entry and entry.last_listed_at >= self._started:
            return  # Another canvas shows the same image.
        facts = {"name": image.identity, "title": image.title, "url": image.homepage, "container": manifest}
        if entry:
            with exclusively():
                rows.filter(last_listed_at__lt=self._started).update(last_listed_at=self._started, **facts)
        if (
            entry
            and entry.fetched_at
            and entry.validators["url"] in image.urls
            and has_copy(self._source, entry)
        ):
            # Only at the same address, so that a passing refusal does not swap the copy for a smaller one.
            if timezone.now() - entry.fetched_at >= self._source.recheck_after:
                self._fetch(image, entry.validators["url"], entry.validators["headers"], facts)
            return
        for url in image.urls:
            try:
                self._fetch(image, url, {}, facts)
                return
            except Refused:
                if url == image.urls[-1]:
                    raise

    def _fetch(self, image: Image, url: str, conditions: dict[str, str], facts: dict[str, str]) -> None:
        object_id = object_id_for(image.identity)
        with self._client.get(url, conditions, MOST_BYTES) as reply:
            if conditions and reply.status == HTTPStatus.NOT_MODIFIED:
                with exclusively():
                    self._source.rows_among([object_id]).update(fetched_at=timezone.now())
                return
            # A sign-in or maintenance page often comes with the status 200.
            kind = reply.headers.get("Content-Type", "").lower()
            if kind.startswith("text/") or "json" in kind or reply.body.read(1) in (b"", b"<"):
                raise Refused(_("the reply is not an image"))
            headers = {ours: reply.headers[its] for its, ours in _CONDITIONS.items() if its in reply.headers}
            keep_copy(
                self._source,
                object_id,
                reply.body,
                urgent=False,
                fetched_at=timezone.now(),
                last_listed_at=timezone.now(),
                validators={"url": url, "headers": {k: v for k, v in headers.items() if _is_sendable(v)}},
                **facts,
            )

    def _remove_withdrawn(self) -> Iterator[str]:
        """An image that may be in a document that could not be read stays. So do all, if none was found."""
        unlisted = self._source.rows().filter(last_listed_at__lt=self._started)
        if self._is_whole and not (self._manifests_read or self._forget_missing):
            yield _("It lists no image. If that is so on purpose, run provenance_scan --forget-missing.")
            return
        for chunk in in_chunks(unlisted):
            withdrawn = [
                entry for entry in chunk if self._is_whole or entry.container in self._manifests_read
            ]
            remove_entries(self._source, withdrawn)


def _is_sendable(value: str) -> bool:
    return value.isascii() and value.isprintable()
