"""Who may see which asset. Every page, export and reply gets its assets through a `Sight`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

from .engine.records import Digest
from .models import Asset, Content
from .sources import EXHIBITS, by_source

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")
PAGE_SIZE = 40
_MOST_CHUNKS = 25


@dataclass(frozen=True)
class Visible:
    asset: Asset
    title: str
    host_url: str = ""

    @property
    def content(self) -> Content:
        assert self.asset.content
        return self.asset.content


@dataclass(frozen=True)
class Sight:
    """What the user behind a request may see or, with none, the whole of the host's library."""

    request: HttpRequest | None

    def among(self, assets: Iterable[Asset | None]) -> dict[int, Visible]:
        """By id, in the order given."""
        present = [asset for asset in assets if asset]
        if self.request is None:
            return {a.pk: Visible(a, a.name) for a in present if a.source != EXHIBITS.label}
        seen = {
            members[shown.object_id].pk: shown
            for source, members in by_source(present).items()
            for shown in source.shown_to(self.request, members)
            if shown.object_id in members
        }
        return {a.pk: Visible(a, seen[a.pk].title, seen[a.pk].url) for a in present if a.pk in seen}

    def by_id(self, ids: Iterable[int]) -> dict[int, Visible]:
        ids = list(ids)
        assets = Asset.objects.select_related("content").in_bulk(ids)
        return self.among(assets.get(key) for key in ids)

    def holders(self, digests: Iterable[Digest]) -> dict[Digest, list[Visible]]:
        """Leaves out the digests of which it may see no holder."""
        assets = Asset.objects.filter(content__digest__in=set(digests)).select_related("content")
        found = defaultdict(list)
        for visible in self.among(assets.order_by("pk")).values():
            found[visible.content.digest].append(visible)
        return dict(found)


def one_or_404(visible: dict[int, Row]) -> Row:
    """What is hidden looks the same as what does not exist."""
    for row in visible.values():
        return row
    raise Http404("Not found.")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    before: int | None  # where the next page starts


def newest_first(
    everything: QuerySet[M], show: Callable[[Sequence[M]], dict[int, Row]], before: int | None = None
) -> Page[Row]:
    """`show` gives a row, by id and in order, for each object that the viewer may see.

    The host's rule can be any Python code, which SQL cannot count or paginate by. So a page walks down the
    ids until it is full, or has looked long enough.
    """
    rows: dict[int, Row] = {}
    for _ in range(_MOST_CHUNKS):
        rest = everything if before is None else everything.filter(pk__lt=before)
        chunk = list(rest.order_by("-pk")[: PAGE_SIZE + 1])
        rows |= show(chunk)
        if len(rows) > PAGE_SIZE:
            return Page(list(rows.values())[:PAGE_SIZE], list(rows)[PAGE_SIZE - 1])
        if len(chunk) <= PAGE_SIZE:
            return Page(list(rows.values()), None)
        before = chunk[-1].pk
    return Page(list(rows.values()), before)
