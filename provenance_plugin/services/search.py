"""Asks a worker about a picture that the library does not hold, and keeps nothing of it."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any, BinaryIO, cast

from django.db import connections, router
from django.db.models import Q
from django.utils import timezone

from ..display.wording import percent
from ..engine.core.errors import NoWorker, UnreadablePicture
from ..engine.core.kinship import head_of
from ..engine.core.records import JOINS_A_FAMILY, JOINS_A_TREE, Relation
from ..engine.media.limits import check_length
from ..models import Asset, Content, Query, WorkerHeartbeat
from ..queue.dispatch import Role, has_broker, wake_workers
from .visibility import AssetVisibility, Visible

WAIT_SECONDS = 20
_POLL_SECONDS = 0.015
_LARGEST_ROW_BYTES = 32 << 20
_REDUCED_SIDE = 2048


@dataclass(frozen=True)
class Hit:
    asset: Asset
    title: str
    relation: Relation
    score: float  # that the relation holds, judged on the closest file of the asset's tree

    @property
    def in_words(self) -> str:
        if self.relation == Relation.IDENTICAL:
            return "Identical"
        words = "From the same capture" if self.relation == Relation.DERIVATIVE else "Of the same scene"
        return f"{words}, {percent(self.score)} sure"


def ask(file: IO[bytes], wait_seconds: float = WAIT_SECONDS) -> dict[Asset, tuple[Relation, float]]:
    """Every asset in a tree that matches, exhibits included. `hits` keeps those that someone may see."""
    data = _bytes_of(file)
    if not has_broker() and not any(worker.is_alive for worker in WorkerHeartbeat.objects.all()):
        raise NoWorker("No worker is available. Start one with `manage.py provenance_worker`.")
    connection = connections[router.db_for_write(Query)]
    if not connection.in_atomic_block:
        answer = _wait_for_answer(data, wait_seconds)
    elif connection.vendor == "sqlite":
        raise NoWorker("No worker is available: on SQLite, none can answer while your transaction is open.")
    else:  # a row that we write here would stay out of the workers' sight
        with ThreadPoolExecutor(1) as thread:
            try:
                answer = thread.submit(_wait_for_answer, data, wait_seconds).result()
            finally:
                thread.submit(connections.close_all)
    if "unreadable" in answer:
        raise UnreadablePicture(answer["unreadable"])
    return _whole_trees(answer["matches"])


def hits(found: dict[Asset, tuple[Relation, float]], visibility: AssetVisibility) -> list[Hit]:
    return [
        Hit(visible.asset, visible.title, *found[visible.asset])
        for visible in visibility.among(found).values()
    ]


def _bytes_of(file: IO[bytes]) -> bytes:
    """The file as it is, since its noise is evidence; reduced if that would make too large a row."""
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    check_length(length)
    try:
        if length <= _LARGEST_ROW_BYTES:
            return file.read()
        from ..engine.media.decode import decode

        reduced = io.BytesIO()
        decode(cast(BinaryIO, file), reduce_to=_REDUCED_SIDE).image.save(reduced, "BMP")
        return reduced.getvalue()
    finally:
        file.seek(0)  # the caller may go on to save it


def _wait_for_answer(data: bytes, seconds: float) -> dict[str, Any]:
    query = Query.objects.create(file=data, expires_at=timezone.now() + timedelta(seconds=seconds))
    row = Query.objects.using(query._state.db).filter(pk=query.pk)
    try:
        wake_workers(Role.GPU)
        while timezone.now() < query.expires_at:
            time.sleep(_POLL_SECONDS)
            if answer := row.values_list("answer", flat=True).first():
                return answer
    finally:
        row.delete()
    raise NoWorker(f"No worker is available: none answered within {seconds:g} seconds.")


def _whole_trees(matches: list[list[Any]]) -> dict[Asset, tuple[Relation, float]]:
    """The closest first."""
    matched = dict(
        Content.objects.filter(digest__in=[match[0] for match in matches]).values_list("pk", "family")
    )
    contents = Content.objects.filter(Q(pk__in=matched) | Q(family__in={*matched.values()} - {None}))
    placements = contents.placements()
    found: dict[str, tuple[Relation, float]] = {}
    for digest, derivative, same_scene, identical in sorted(
        matches, key=lambda match: match[1:3], reverse=True
    ):
        if digest not in placements or derivative + same_scene < JOINS_A_FAMILY:
            continue
        verdict = (
            (Relation.DERIVATIVE, derivative)
            if derivative >= JOINS_A_TREE
            else (Relation.SAME_SCENE, derivative + same_scene)
        )
        head, root = head_of(digest, placements), placements[digest].root
        tree = [other for other, place in placements.items() if place.root == root]
        for other in sorted(tree, key=lambda other: (head_of(other, placements) != head, other != root)):
            same_pixels = identical and head_of(other, placements) == head
            found.setdefault(other, (Relation.IDENTICAL, 1.0) if same_pixels else verdict)
    rank = {digest: index for index, digest in enumerate(found)}
    assets = Asset.objects.filter(content__digest__in=found).select_related("content").order_by("pk")
    files = sorted((Visible(asset, "") for asset in assets), key=lambda file: rank[file.content.digest])
    return {file.asset: found[file.content.digest] for file in files}
