"""Answers queries about files that the library does not hold. It stores nothing of them."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import cache, partial

from django.db import connections
from django.db.models import F

from ..conf import config
from ..engine.core import records
from ..engine.core.errors import reason_for
from ..engine.core.kinship import Placements, head_of
from ..engine.core.library import PictureFile
from ..engine.core.records import JOINS_A_TREE, Component, Digest, Verdict
from ..engine.folder import opener_for
from ..engine.stages import Engine
from ..models import Content, Match, Picture, Query
from ..queue.dispatch import Role
from ..queue.leases import Lease
from ..queue.queries import Answer, ClaimedQuery
from ..queue.query_rows import ClaimedRow
from ..services.forests import family_of
from .forecast import forests_with
from .library import DatabaseLibrary
from .serving import serving_engine

_long_searches = threading.Semaphore(2)  # each has an engine of its own

logger = logging.getLogger(__name__)


def answer_query(lease: Lease[Query], engine: Engine, library: DatabaseLibrary) -> None:
    answer(ClaimedRow(lease.rows[0]), engine, library)


def answer(query: ClaimedQuery, engine: Engine, library: DatabaseLibrary) -> None:
    """A document or video is left to a thread, so that it delays neither uploads nor other searches."""
    (digest,), pictures = engine.describe([opener_for(query.file)], known=_placed)
    if isinstance(digest, Exception):
        query.reply({"unreadable": reason_for(digest)})
    elif not pictures:
        query.reply(_stored_answer(digest, query.with_forecast))
    elif not pictures[0].is_cover:
        search = _Search(query, engine, library)
        search.add(pictures)
        query.reply(search.answer())
    elif query.extend():
        threading.Thread(target=_answer_long, args=[query, pictures[0]], daemon=True).start()


@contextmanager
def watchdog() -> Iterator[None]:
    """Nothing can interrupt a decoder that hangs, so the process ends, as it does for a hung batch."""
    timer = threading.Timer(config().time_limit_seconds, os._exit, [1])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _answer_long(query: ClaimedQuery, cover: records.Picture) -> None:
    try:
        with _long_searches:
            engine, library = serving_engine(Role.CPU.device(), read_only=True)
            search = _Search(query, engine, library)
            search.add([cover])
            file = PictureFile(cover, opener_for(query.file))
            with closing(engine.describe_parts(file)) as batches:
                while query.extend():
                    with watchdog():
                        if (batch := next(batches, None)) is None:
                            query.reply(search.answer())
                            return
                        search.add(batch.pictures)
    except Exception:
        logger.exception("The search of a document or video failed.")
    finally:
        connections.close_all()


class _Search:
    """Gathers the verdicts on a file's pictures, of which the whole comes first."""

    def __init__(self, query: ClaimedQuery, engine: Engine, library: DatabaseLibrary) -> None:
        self._open, self._with_forecast = opener_for(query.file), query.with_forecast
        self._engine, self._library = engine, library
        self._tree_of = cache(_tree_of)
        self._pictures: list[records.Picture] = []
        self._verdicts: list[Verdict] = []

    def add(self, pictures: Sequence[records.Picture]) -> None:
        for picture in pictures:
            search = partial(
                self._engine.search, PictureFile(picture, self._open), self._library, self._tree_of
            )
            self._verdicts += self._library.despite_lost_files(search)
            # Only a part's place is needed from here on, and a video has thousands.
            self._pictures.append(
                replace(picture, preview=b"", descriptor=b"") if picture.is_part else picture
            )

    def answer(self) -> Answer:
        """The file is placed among those that it matched, by the rules that would place it in the library."""
        own = self._pictures[0].digest
        ends = Picture.objects.filter(digest__in={end for v in self._verdicts for end in (v.a, v.b)})
        theirs = Picture.objects.filter(content__in=set(ends.values_list("content", flat=True)))
        pictures = [*self._library.pictures(theirs, bare_parts=True).values(), *self._pictures]
        known = {picture.digest: picture for picture in pictures}
        verdicts = [v for v in self._verdicts if v.a in known and v.b in known]
        placements = self._engine.rebuild(list(known.values()), verdicts)

        head = head_of(own, placements)
        contains = placements[head].components
        used_in = [
            (host, use) for host, place in placements.items() for use in place.components if use.donor == head
        ]
        matches = {
            other: (other, v.derivative, v.same_scene, v.identical)
            for v in verdicts
            for one, other in ((v.a, v.b), (v.b, v.a))
            if one == own and other in placements
        }
        copies = {other for other, derivative, *_ in matches.values() if derivative >= JOINS_A_TREE}
        for other in placements.keys() - copies - {own}:
            by_parts = placements[other].score_of_parts or placements[head].score_of_parts
            if by_parts and placements[other].root == placements[own].root:
                matches[other] = (other, by_parts, 0, False)
        for other in (*(use.donor for use in contains), *(host for host, _ in used_in)):
            matches.pop(other, None)
        answer = _answer(own, list(matches.values()), contains, used_in)
        if not self._with_forecast:
            return answer
        whole = self._pictures[0]
        if copies := {other for other, place in placements.items() if place.root == placements[own].root} - {
            own
        }:
            visitor = PictureFile(whole, self._open)
            everything = list(known.values())
            placements = dict(
                forests_with(visitor, everything, verdicts, copies, self._engine, self._library)
            )
        return answer | _forecast(whole.file, whole.size, placements)


def _forecast(file: records.FileInfo, size: records.Size, placements: Placements) -> Answer:
    root = placements[file.digest].root
    tree = {digest: asdict(place) for digest, place in placements.items() if place.root == root}
    return {"forecast": {"file": asdict(file), "size": size, "tree": tree}}


def _answer(
    own: Digest,
    matches: Sequence[tuple[Digest, float, float, bool]],
    contains: Sequence[Component],
    used_in: Sequence[tuple[Digest, Component]] = (),
) -> Answer:
    """A match is a digest, the probabilities of one capture and of one scene, and whether it is identical."""
    return {
        "matches": [(own, 1, 0, True), *matches],  # The library may hold these very bytes.
        "contains": [asdict(use) for use in contains],
        "used_in": [[host, asdict(use)] for host, use in used_in],
    }


def _placed(digests: set[Digest]) -> list[Digest]:
    done = Content.objects.filter(digest__in=digests, stage=Content.Stage.DONE)
    return list(done.values_list("digest", flat=True))


def _stored_answer(digest: Digest, with_forecast: bool) -> Answer:
    """For bytes that are held, the forest has the last word: people may have corrected it."""
    content = Content.objects.get(digest=digest)
    shots = Match.objects.of_pictures([content.pk]).filter(
        a__gt=0, b__gt=0, a__content__family=F("b__content__family"), related=True
    )
    rows = shots.values_list("a__digest", "b__digest", F("derivative") + F("same_scene"))
    placements = {digest: content.placement()} | family_of(content).placements()
    forecast = (
        _forecast(content.file_info(), (content.width, content.height), placements) if with_forecast else {}
    )
    return forecast | _answer(
        digest,
        [(b if a == digest else a, 0, score, False) for a, b, score in rows],
        placements[head_of(digest, placements)].components,
    )


def _tree_of(digest: Digest) -> Digest:
    """A part is in no tree, and so speaks for itself alone."""
    place = Content.objects.filter(digest=digest).placements().get(digest)
    return place.root if place else digest
