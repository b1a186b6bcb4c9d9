"""Reads the pages and frames of long files, a few at a time, so that other work goes on in between."""

import time
from collections.abc import Generator
from dataclasses import dataclass

from ..engine.core.errors import FileChanged
from ..engine.core.records import PartBatch, Picture
from ..engine.core.versions import READER_VERSION
from ..engine.stages import Engine
from ..models import Content, afresh, exclusively
from ..models.library import ContentQuerySet
from ..queue.leases import Lease
from .library import DatabaseLibrary, holders_of
from .pictures import PICTURES_AT_ONCE, delete_some, store_pictures

_OPEN_AT_ONCE = 4  # A remote file is downloaded when it is opened, so only so many take turns.
_TURN_SECONDS = 1


@dataclass
class _OpenFile:
    batches: Generator[PartBatch, None, None]
    resume_at: float


class PartReader:
    """Keeps the files that it is reading open from one turn to the next."""

    def __init__(self) -> None:
        self._open: dict[int, _OpenFile] = {}
        self._engine: Engine | None = None

    def in_turn(self, waiting: ContentQuerySet) -> ContentQuerySet:
        """The oldest few of these contents, the one whose turn it is first."""
        if self._open:
            reading = Content.objects.filter(pk__in=self._open, stage=Content.Stage.READING)
            for key in self._open.keys() - set(reading.values_list("pk", flat=True)):
                self._close(key)
        oldest = waiting.available().order_by("pk").values_list("pk", flat=True)[:_OPEN_AT_ONCE]
        return waiting.filter(pk__in=list(oldest)).order_by("available_at")

    def read(self, lease: Lease[Content], engine: Engine, library: DatabaseLibrary) -> None:
        (content,) = lease.rows
        if content.resume_at is None:
            self._finish(content, lease)
            return
        try:
            pictures, resume_at = self._next_parts(content, content.resume_at, engine, library)
        except FileChanged:
            # What has been read is used meanwhile. Reading goes on if the file comes back.
            with exclusively():
                holders_of([content.pk]).read_again(urgent=content.urgent)
                lease.held().update(stage=Content.Stage.MATCHING, **afresh())
            return
        for start in range(0, len(pictures) or 1, PICTURES_AT_ONCE):
            with exclusively():
                if not (library.is_serving() and lease.still_held()):
                    return
                store_pictures(
                    pictures[start : start + PICTURES_AT_ONCE], {content.digest: content.pk}, library
                )
                if start + PICTURES_AT_ONCE >= len(pictures):
                    lease.held().update(resume_at=resume_at, **afresh())

    def _next_parts(
        self, content: Content, start: float, engine: Engine, library: DatabaseLibrary
    ) -> tuple[list[Picture], float | None]:
        """One turn's pictures, and where to go on, unless the file has ended."""
        file = self._open.pop(content.pk, None)
        # Another worker may have had the last turn, or this one may have changed to new weights.
        if file is None or file.resume_at != start or engine is not self._engine:
            if file:
                file.batches.close()
            cover = library.despite_lost_files(lambda: library.fetch([content.digest])).get(content.digest)
            if cover is None or cover.open is None:
                raise FileChanged(content.digest)
            for key in list(self._open) if engine is not self._engine else ():
                self._close(key)
            file, self._engine = _OpenFile(engine.describe_parts(cover, start), start), engine
        pictures: list[Picture] = []
        deadline = time.monotonic() + _TURN_SECONDS
        for batch in file.batches:
            pictures += batch.pictures
            file.resume_at = batch.resume_at
            if len(pictures) >= PICTURES_AT_ONCE or time.monotonic() > deadline:
                self._open[content.pk] = file
                return pictures, file.resume_at
        return pictures, None

    def _finish(self, content: Content, lease: Lease[Content]) -> None:
        """Deletes the parts that only an earlier reader found."""
        with exclusively():
            obsolete = content.pictures.parts().exclude(reader=READER_VERSION)
            if lease.still_held() and not delete_some(obsolete):
                lease.held().update(stage=Content.Stage.MATCHING, **afresh())

    def _close(self, content_id: int) -> None:
        self._open.pop(content_id).batches.close()
