"""Asks a worker about a picture that the library does not hold, and keeps nothing of it."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any

from django.db import connections, router
from django.db.models import Q
from django.utils.translation import gettext as _

from ..display.wording import percent
from ..engine.core.errors import NoWorker, UnreadablePicture
from ..engine.core.kinship import head_of
from ..engine.core.records import JOINS_A_FAMILY, JOINS_A_TREE, Relation
from ..engine.media.limits import check_length
from ..models import Asset, Content, Query, WorkerHeartbeat
from ..queue import query_rows
from ..queue.dispatch import has_broker
from ..queue.query_folder import QueryFolder
from .visibility import AssetVisibility, Visible

WAIT_SECONDS = 20


@dataclass(frozen=True)
class Hit:
    asset: Asset
    title: str
    relation: Relation
    score: float  # that the relation holds, judged on the closest file of the asset's tree

    @property
    def in_words(self) -> str:
        if self.relation == Relation.IDENTICAL:
            return _("Identical")
        if self.relation == Relation.DERIVATIVE:
            return _("From the same capture, %(percent)s sure") % {"percent": percent(self.score)}
        return _("Of the same scene, %(percent)s sure") % {"percent": percent(self.score)}


def ask(file: IO[bytes], wait_seconds: float = WAIT_SECONDS) -> dict[Asset, tuple[Relation, float]]:
    """Every asset in a tree that matches, exhibits included. `hits` keeps those that someone may see."""
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    check_length(length)
    if not has_broker() and not any(worker.is_alive for worker in WorkerHeartbeat.objects.all()):
        raise NoWorker(_("No worker is available. Start one with `manage.py provenance_worker`."))
    try:
        answer = _send(file, length, wait_seconds)
    finally:
        file.seek(0)  # the caller may go on to save it
    if answer is None:
        raise NoWorker(
            _("No worker is available: none answered within %(seconds)g seconds.") % {"seconds": wait_seconds}
        )
    if "unreadable" in answer:
        raise UnreadablePicture(answer["unreadable"])
    return _whole_trees(answer["matches"])


def _send(file: IO[bytes], length: int, seconds: float) -> query_rows.Answer | None:
    """The file goes whole, since its bytes and its noise are evidence."""
    connection = connections[router.db_for_write(Query)]
    folder = QueryFolder.of_database()
    # A SQLite file never shrinks, so a large query stays out of it too.
    if folder and (connection.in_atomic_block or length > query_rows.PART_BYTES):
        return folder.ask(file, seconds)
    if not connection.in_atomic_block:
        return query_rows.ask(file, seconds)
    if connection.vendor == "sqlite":
        raise NoWorker(_("No worker is available: none can read a database that is in memory."))
    with ThreadPoolExecutor(1) as thread:  # whose connection is outside the caller's transaction
        try:
            return thread.submit(query_rows.ask, file, seconds).result()
        finally:
            thread.submit(connections.close_all)


def hits(found: dict[Asset, tuple[Relation, float]], visibility: AssetVisibility) -> list[Hit]:
    return [
        Hit(visible.asset, visible.title, *found[visible.asset])
        for visible in visibility.among(found).values()
    ]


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
