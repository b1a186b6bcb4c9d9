"""Answers queries about pictures that the library does not hold."""

from functools import cache, partial
from pathlib import Path

from django.db.models import F

from ..engine.core.errors import reason_for
from ..engine.core.library import PictureFile
from ..engine.core.records import Digest, Verdict
from ..engine.stages import Engine
from ..models import Content, Match, Query
from ..queue.leases import Lease
from ..queue.query_rows import Answer, file_of
from .library import DatabaseLibrary, ids_of


def answer_query(lease: Lease[Query], engine: Engine, library: DatabaseLibrary) -> None:
    with file_of(lease.rows[0]) as path:
        answer = answer_for(path, engine, library)
    lease.held().update(file=b"", answer=answer)


def answer_for(path: Path, engine: Engine, library: DatabaseLibrary) -> Answer:
    """It writes nothing itself. A held file that has changed since it was read is judged by its preview."""
    opener = partial(path.open, "rb")
    (digest,), pictures = engine.describe([opener], known=ids_of)
    if isinstance(digest, Exception):
        return {"unreadable": reason_for(digest)}
    if not pictures:
        return _answer(digest, _stored_verdicts(digest))
    search = partial(engine.search, PictureFile(pictures[0], opener), library, cache(_tree_of))
    return _answer(digest, library.despite_lost_files(search))


def _answer(digest: Digest, verdicts: list[Verdict]) -> Answer:
    return {
        "matches": [
            [v.b if v.a == digest else v.a, v.derivative, v.same_scene, v.identical] for v in verdicts
        ]
    }


def _stored_verdicts(digest: Digest) -> list[Verdict]:
    """For bytes that are held, the forest has the last word: people may have corrected it."""
    content = Content.objects.filter(digest=digest).values("pk")
    shots = Match.objects.of_pictures(content).filter(
        a__gt=0, b__gt=0, a__content__family=F("b__content__family"), related=True
    )
    rows = shots.values_list("a__digest", "b__digest", F("derivative") + F("same_scene"))
    itself = Verdict(digest, digest, derivative=1, same_scene=0, identical=True)
    return [itself, *(Verdict(a, b, derivative=0, same_scene=score) for a, b, score in rows)]


def _tree_of(digest: Digest) -> Digest:
    place = Content.objects.filter(digest=digest).placements().get(digest)
    return place.root if place else digest
