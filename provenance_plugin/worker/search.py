"""Answers queries about pictures that the library does not hold."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from django.db.models import F, Q

from ..engine.core.errors import FileChanged, reason_for
from ..engine.core.library import Library, PictureFile
from ..engine.core.records import Digest, Verdict
from ..engine.stages import Engine
from ..models import Content, Match, Query
from ..queue.leases import Lease
from ..queue.query_rows import Answer, file_of
from ..queue.query_rows import drop_expired as drop_expired_queries
from .library import DatabaseLibrary, ids_of
from .match import noticing_changed_files

__all__ = ["answer_for", "answer_query", "drop_expired_queries"]


def answer_query(lease: Lease[Query], engine: Engine, library: DatabaseLibrary) -> None:
    with file_of(lease.rows[0]) as path:
        answer = answer_for(path, engine, library, on_change=_read_again)
    lease.held().update(file=b"", answer=answer)


def _read_again(change: FileChanged) -> None:
    with suppress(FileChanged), noticing_changed_files():
        raise change


def answer_for(
    path: Path,
    engine: Engine,
    library: DatabaseLibrary,
    on_change: Callable[[FileChanged], None] = lambda change: None,
) -> Answer:
    """It writes nothing itself. A held file that has changed since it was read is judged by its preview."""
    opener = partial(path.open, "rb")
    (digest,), pictures = engine.describe([opener], known=ids_of)
    if isinstance(digest, Exception):
        return {"unreadable": reason_for(digest)}
    if not pictures:
        return _answer(digest, _stored_verdicts(digest))
    view = _WithoutFiles(library)
    while True:
        try:
            visitor = PictureFile(pictures[0], opener)
            return _answer(digest, engine.search(visitor, cast(Library, view), cache(_tree_of)))
        except FileChanged as change:
            if change.digest in view.changed:  # it is the query's own file, which its caller has withdrawn
                raise
            view.changed.add(change.digest)
            on_change(change)


class _WithoutFiles:
    """A library in which the pictures of some files have only their previews."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.changed: set[Digest] = set()

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, PictureFile]:
        return {
            digest: replace(file, open=None) if digest in self.changed else file
            for digest, file in self._library.fetch(digests).items()
        }

    def __getattr__(self, name: str) -> Any:
        return getattr(self._library, name)


def _answer(digest: Digest, verdicts: list[Verdict]) -> Answer:
    return {
        "matches": [
            [v.b if v.a == digest else v.a, v.derivative, v.same_scene, v.identical] for v in verdicts
        ]
    }


def _stored_verdicts(digest: Digest) -> list[Verdict]:
    """For bytes that are held, the forest has the last word: people may have corrected it."""
    content = Content.objects.filter(digest=digest).values("pk")
    shots = Match.objects.filter(Q(a__in=content) | Q(b__in=content), a__family=F("b__family"), related=True)
    rows = shots.values_list("a__digest", "b__digest", F("derivative") + F("same_scene"))
    itself = Verdict(digest, digest, derivative=1, same_scene=0, identical=True)
    return [itself, *(Verdict(a, b, derivative=0, same_scene=score) for a, b, score in rows)]


def _tree_of(digest: Digest) -> Digest:
    place = Content.objects.filter(digest=digest).placements().get(digest)
    return place.root if place else digest
