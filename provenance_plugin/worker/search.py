"""Answers `searching`'s questions about pictures that the library does not hold."""

import io
from functools import cache, partial

from django.db.models import F, Q
from django.utils import timezone

from ..engine.core.errors import FileChanged, reason_for
from ..engine.core.library import PictureFile
from ..engine.core.records import Digest, Verdict
from ..engine.stages import Engine
from ..models import Content, Match, Query
from ..queue.leases import Lease
from .library import DatabaseLibrary, ids_of
from .match import noticing_changed_files


def answer_query(lease: Lease[Query], engine: Engine, library: DatabaseLibrary) -> None:
    opener = partial(io.BytesIO, bytes(lease.rows[0].file))
    (digest,), pictures = engine.describe([opener], known=ids_of)
    if isinstance(digest, Exception):
        lease.held().update(file=b"", answer={"unreadable": reason_for(digest)})
        return
    try:
        with noticing_changed_files():
            verdicts = (
                engine.search(PictureFile(pictures[0], opener), library, cache(_tree_of))
                if pictures
                else _stored_verdicts(digest)
            )
    except FileChanged:  # it has just been queued; ask again once it is read
        lease.release(for_seconds=0.5)
        return
    matches = [
        [
            verdict.b if verdict.a == digest else verdict.a,
            verdict.derivative,
            verdict.same_scene,
            verdict.identical,
        ]
        for verdict in verdicts
    ]
    lease.held().update(file=b"", answer={"matches": matches})


def _stored_verdicts(digest: Digest) -> list[Verdict]:
    """For bytes that are held, the forest has the last word: people may have corrected it."""
    content = Content.objects.filter(digest=digest)
    shots = Match.objects.filter(Q(a__in=content) | Q(b__in=content), a__family=F("b__family"), related=True)
    rows = shots.values_list("a__digest", "b__digest", F("derivative") + F("same_scene"))
    itself = Verdict(digest, digest, derivative=1, same_scene=0, identical=True)
    return [itself, *(Verdict(a, b, derivative=0, same_scene=score) for a, b, score in rows)]


def _tree_of(digest: Digest) -> Digest:
    place = Content.objects.filter(digest=digest).placements().get(digest)
    return place.root if place else digest


def drop_expired_queries() -> None:
    """Callers delete their own, unless they died waiting."""
    if (expired := Query.objects.filter(expires_at__lt=timezone.now())).exists():
        expired.only("pk").delete()
