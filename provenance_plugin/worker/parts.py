"""Reads the pages and frames of long files, a few at a time, so that other work goes on in between."""

import time
from collections.abc import Generator
from dataclasses import dataclass

from ..engine.core.errors import FileChanged
from ..engine.core.records import PartBatch
from ..engine.core.versions import READER_VERSION
from ..engine.stages import Engine
from ..models import Content, afresh, exclusively
from ..models.library import ContentQuerySet
from ..queue.leases import Lease
from .library import DatabaseLibrary, holders_of
from .pictures import PICTURES_AT_ONCE, delete_some, store_pictures

_OPEN_AT_ONCE = 4  # Opening a file means hashing it, and perhaps a download, so only so many take turns.
_TURN_SECONDS = 1
# A turn that opens a file reads for this many times as long as that took. Workers that take the file from
# each other then still spend half their time on reading.
_READING_PER_OPENING = 1


@dataclass
class _OpenFile:
    batches: Generator[PartBatch]
    resume_at: float
    engine: Engine


class PartReader:
    """Keeps the files that it is reading open from one turn to the next."""

    def __init__(self) -> None:
        self._open: dict[int, _OpenFile] = {}

    def in_turn(self, waiting: ContentQuerySet) -> ContentQuerySet:
        """The oldest few of these contents, the one whose turn it is first."""
        if self._open:
            reading = Content.objects.filter(pk__in=self._open, stage=Content.Stage.READING)
            for key in self._open.keys() - set(reading.values_list("pk", flat=True)):
                self._open.pop(key).batches.close()
        oldest = waiting.available().order_by("pk").values_list("pk", flat=True)[:_OPEN_AT_ONCE]
        return waiting.filter(pk__in=list(oldest)).order_by("available_at")

    def read(self, lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
        (content,) = lease.rows
        if content.resume_at is None:
            _finish(content, lease)
            return
        try:
            self._take_turn(content, content.resume_at, lease, engine, library)
        except FileChanged:
            # What has been read is used meanwhile. Reading goes on if the file comes back.
            with exclusively():
                holders_of([content.pk]).read_again(urgent=content.urgent)
                lease.held().update(stage=Content.Stage.MATCHING, **afresh())

    def _take_turn(
        self, content: Content, start: float, lease: Lease[Content], engine: Engine, library: DatabaseLibrary
    ) -> None:
        began = time.monotonic()
        kept = self._kept_open(content.pk, start, engine)
        file = kept or _open(content, start, engine, library)
        deadline = began + _TURN_SECONDS
        for number, batch in enumerate(file.batches):
            if number == 0 and not kept:
                deadline = max(deadline, began + (time.monotonic() - began) * (1 + _READING_PER_OPENING))
            if not _store(batch, content, lease, library):
                file.batches.close()
                return
            if time.monotonic() >= deadline:
                file.resume_at, self._open[content.pk] = batch.resume_at, file
                return
        with exclusively():
            lease.held().update(resume_at=None)

    def _kept_open(self, content_id: int, start: float, engine: Engine) -> _OpenFile | None:
        """None if another worker has had the last turn, or if this one has changed to new weights."""
        file = self._open.pop(content_id, None)
        if file and (file.resume_at != start or file.engine is not engine):
            file.batches.close()
            return None
        return file


def _open(content: Content, start: float, engine: Engine, library: DatabaseLibrary) -> _OpenFile:
    cover = library.despite_lost_files(lambda: library.fetch([content.digest])).get(content.digest)
    if cover is None or cover.open is None:
        raise FileChanged(content.digest)
    return _OpenFile(engine.describe_parts(cover, start), start, engine)


def _store(batch: PartBatch, content: Content, lease: Lease[Content], library: DatabaseLibrary) -> bool:
    """False if the lease or the index is no longer ours."""
    for start in range(0, len(batch.pictures) or 1, PICTURES_AT_ONCE):
        end = start + PICTURES_AT_ONCE
        with exclusively():
            if not (library.is_serving() and lease.still_held()):
                return False
            store_pictures(batch.pictures[start:end], {content.digest: content.pk}, library)
            if end >= len(batch.pictures):
                lease.held().update(resume_at=batch.resume_at, failures=0, reason="")
    lease.restart_clock()
    return True


def _finish(content: Content, lease: Lease[Content]) -> None:
    """Deletes the parts that only an earlier reader found."""
    with exclusively():
        obsolete = content.pictures.parts().exclude(reader=READER_VERSION)
        if lease.still_held() and not delete_some(obsolete):
            lease.held().update(stage=Content.Stage.MATCHING, **afresh())
