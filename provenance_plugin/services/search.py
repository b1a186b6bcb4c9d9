"""Asks a worker about a file that the library does not hold, and keeps nothing of it."""

import io
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from typing import IO, Any

from django.db import connections, router
from django.db.models import Q
from django.utils.translation import gettext as _

from ..display.wording import percent, place_in_words
from ..engine.core.errors import NoWorker, UnreadablePicture
from ..engine.core.kinship import Placements, head_of
from ..engine.core.records import JOINS_A_FAMILY, JOINS_A_TREE, Component, Digest, Relation
from ..engine.media.limits import check_length
from ..models import Asset, Content, Query, WorkerHeartbeat
from ..queue import query_rows
from ..queue.dispatch import has_broker
from ..queue.queries import Answer, Patience
from ..queue.query_folder import QueryFolder
from .forests import users_of
from .uses import places_of
from .visibility import AssetVisibility, Visible

WAIT_SECONDS = 20
_LONGEST_SECONDS = 300  # for a document or video, while the worker is getting on with it
_MOST_GIB = 4  # as for a picture; a video that is longer could not be searched in that time


class ShownIn(StrEnum):
    """Which of the two files of a use shows the other's picture."""

    QUERY = "query"
    ASSET = "asset"


@dataclass(frozen=True)
class Hit:
    asset: Asset
    title: str
    relation: Relation
    score: float  # that the relation holds, judged on the closest file of the asset's tree
    # For a use, whose relation is COMPONENT: the file that shows the other, and where.
    shown_in: ShownIn | None = None
    region: tuple[float, ...] | None = None
    page: int | None = None
    seconds: float | None = None

    @property
    def in_words(self) -> str:
        if self.relation == Relation.IDENTICAL:
            return _("Identical")
        if self.shown_in:
            words = _("Shown in your file") if self.shown_in == ShownIn.QUERY else _("Shows your picture")
            words = ", ".join(filter(None, [words, place_in_words(self.page, self.seconds)]))
        elif self.relation == Relation.DERIVATIVE:
            words = _("From the same capture")
        else:
            words = _("Of the same scene")
        return _("%(relation)s, %(percent)s sure") % {"relation": words, "percent": percent(self.score)}


@dataclass(frozen=True)
class Finding:
    """How one of the library's files stands to the query. No asset need hold it: a case may keep it."""

    digest: Digest
    relation: Relation
    score: float
    shown_in: ShownIn | None = None
    use: Component | None = None

    @property
    def is_reproduced(self) -> bool:
        """Whether the query is a copy of this file's picture, or shows one."""
        return self.relation != Relation.SAME_SCENE and self.shown_in != ShownIn.ASSET

    def hit(self, visible: Visible) -> Hit:
        place = (self.use.region, self.use.page, self.use.seconds) if self.use else (None, None, None)
        return Hit(visible.asset, visible.title, self.relation, self.score, self.shown_in, *place)


def ask(file: IO[bytes], wait_seconds: float = WAIT_SECONDS) -> list[Finding]:
    """Copies and other shots, the closest first, and then uses. `hits` keeps those that someone may see."""
    return _findings(answer_to(file, wait_seconds))


def answer_to(file: IO[bytes], wait_seconds: float = WAIT_SECONDS, *, with_forecast: bool = False) -> Answer:
    """As `worker.search` wrote it. Raises `NoWorker` or `UnreadablePicture`."""
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    check_length(length)
    if length > _MOST_GIB << 30:
        raise UnreadablePicture(
            _("too large to search by: the file is over %(size)d GiB") % {"size": _MOST_GIB}
        )
    if not has_broker() and not any(worker.is_alive for worker in WorkerHeartbeat.objects.all()):
        raise NoWorker(_("No worker is available. Start one with `manage.py provenance_worker`."))
    start = time.monotonic()
    try:
        answer = _send(file, length, wait_seconds, with_forecast)
    finally:
        file.seek(0)  # the caller may go on to save it
    if answer is None:
        raise NoWorker(
            _("No worker is available: none answered within %(seconds)g seconds.")
            % {"seconds": max(wait_seconds, int(time.monotonic() - start))}
        )
    if "unreadable" in answer:
        raise UnreadablePicture(answer["unreadable"])
    return answer


def _send(file: IO[bytes], length: int, seconds: float, with_forecast: bool) -> Answer | None:
    """The file goes whole, since its bytes and its noise are evidence."""
    connection = connections[router.db_for_write(Query)]
    # A transaction holds locks, so it waits no longer than it asked to.
    patience = Patience(seconds, seconds if connection.in_atomic_block else max(seconds, _LONGEST_SECONDS))
    folder = QueryFolder.of_database()
    # A SQLite file never shrinks, so a large query stays out of it too.
    if folder and (connection.in_atomic_block or length > query_rows.PART_BYTES):
        return folder.ask(file, patience, with_forecast)
    if not connection.in_atomic_block:
        return query_rows.ask(file, patience, with_forecast)
    if connection.vendor == "sqlite":
        raise NoWorker(_("No worker is available: none can read a database that is in memory."))
    with ThreadPoolExecutor(1) as thread:  # whose connection is outside the caller's transaction
        try:
            return thread.submit(query_rows.ask, file, patience, with_forecast).result()
        finally:
            thread.submit(connections.close_all)


def hits(findings: Sequence[Finding], visibility: AssetVisibility) -> list[Hit]:
    holders = visibility.holders(finding.digest for finding in findings)
    return [finding.hit(visible) for finding in findings for visible in holders.get(finding.digest, ())]


def _findings(answer: Answer) -> list[Finding]:
    """A worker names one file of each tree, which speaks for all of it."""
    contains = [Component.from_dict(use) for use in answer["contains"]]
    named = [*(match[0] for match in answer["matches"]), *(use.donor for use in contains)]
    matched = dict(Content.objects.filter(digest__in=named).values_list("pk", "family"))
    contents = Content.objects.filter(Q(pk__in=matched) | Q(family__in={*matched.values()} - {None}))
    placements = contents.placements()

    relatives = _relatives(answer["matches"], placements)
    shown = [
        Finding(other, Relation.COMPONENT, use.score, ShownIn.QUERY, use)
        for use in sorted(contains, key=lambda use: (use.page or 0, use.seconds or 0, use.region[1::-1]))
        for other in _tree(use.donor, placements)
    ]
    # Where the library already knows uses of the query's capture, they are fuller than one search's.
    copies = {finding.digest for finding in relatives if finding.is_reproduced}
    hosts = users_of(contents).placements() if copies else {}
    places: dict[Digest, list[Component]] = defaultdict(list)
    for host, use in answer["used_in"]:
        places[host].append(Component.from_dict(use))
    places |= {host: uses for host, place in hosts.items() if (uses := places_of(place, copies, set()))}
    showing = [
        Finding(host, Relation.COMPONENT, use.score, ShownIn.ASSET, use)
        for host, uses in places.items()
        if host not in copies
        for use in uses
    ]
    return [*relatives, *shown, *showing]


def _relatives(matches: list[list[Any]], placements: Placements) -> list[Finding]:
    found: dict[Digest, Finding] = {}
    for digest, derivative, same_scene, identical in sorted(
        matches, key=lambda match: (match[3], *match[1:3]), reverse=True
    ):
        if derivative + same_scene < JOINS_A_FAMILY:
            continue
        for other in _tree(digest, placements):
            if identical and head_of(other, placements) == head_of(digest, placements):
                finding = Finding(other, Relation.IDENTICAL, 1.0)
            elif derivative >= JOINS_A_TREE:
                finding = Finding(other, Relation.DERIVATIVE, derivative)
            else:
                finding = Finding(other, Relation.SAME_SCENE, derivative + same_scene)
            found.setdefault(other, finding)
    return list(found.values())


def _tree(digest: Digest, placements: Placements) -> list[Digest]:
    """This file and its twins come first, and then the root. Empty if the library does not hold it."""
    if digest not in placements:
        return []
    head, root = head_of(digest, placements), placements[digest].root
    tree = [other for other, place in placements.items() if place.root == root]
    return sorted(tree, key=lambda other: (head_of(other, placements) != head, other != root))
