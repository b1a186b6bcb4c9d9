"""Who may see which asset. Every page, export and reply gets its assets through an `AssetVisibility`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.http import HttpRequest

from ..engine.core.records import Credit, Digest
from ..models import Asset, Content
from ..sources import EXHIBITS, by_source, field_sources, sources_of


@dataclass(frozen=True)
class Visible:
    asset: Asset
    title: str
    host_url: str = ""

    @property
    def content(self) -> Content:
        assert self.asset.content
        return self.asset.content

    @property
    def credit(self) -> Credit:
        assert self.asset.credit
        return self.asset.credit


def field_name_of(label: str) -> str:
    """Tells a row's files apart. Empty if the source's model has no other tracked field."""
    source = field_sources().get(label)
    return str(source.field.verbose_name) if source and len(sources_of(source.model)) > 1 else ""


@dataclass(frozen=True)
class AssetVisibility:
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
        fields = {label: field_name_of(label) for label in {asset.source for asset in present}}
        return {
            a.pk: Visible(a, f"{row.title} ({fields[a.source]})" if fields[a.source] else row.title, row.url)
            for a in present
            if (row := seen.get(a.pk))
        }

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
