"""The database and the host's storage, as the engine's `Library`."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from django.db.models import Min

from ..engine.index import DescriptorIndex
from ..engine.library import Held, Pair
from ..engine.records import Digest, Picture, Verdict
from ..models import Asset, Content, Match
from ..sources import sources

_CATCH_UP_BATCH = 5000


class DatabaseLibrary:
    def __init__(self, version: str) -> None:
        self._contents = Content.objects.filter(version=version)
        self._index = DescriptorIndex()
        self._newest = 0

    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        self._catch_up()
        while True:
            rows = self._index.search([picture.descriptor for picture in pictures])
            ids = {key for row in rows for key in row}
            digests = dict(self._contents.filter(pk__in=ids).values_list("pk", "digest"))
            if len(digests) == len(ids):
                return [{digests[key]: similarity for key, similarity in row.items()} for row in rows]
            self._index.remove(list(ids - digests.keys()))

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, Held]:
        tracked = sources()
        holders = Asset.objects.filter(
            content__in=self._contents.filter(digest__in=digests), source__in=tracked
        )
        one_each = Asset.objects.filter(
            pk__in=holders.values("content").annotate(first=Min("pk")).values("first")
        )
        return {
            asset.content.digest: Held(
                asset.content.picture(), partial(tracked[asset.source].open, asset.name)
            )
            for asset in one_each.select_related("content__preview")
            if asset.content
        }

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        ids = self.ids({digest for pair in pairs for digest in pair})
        digests = {key: digest for digest, key in ids.items()}
        matches = Match.objects.filter(a__in=[ids[a] for a, _ in pairs if a in ids])
        found = ((digests[match.a_id], digests.get(match.b_id, ""), match) for match in matches)
        return {(a, b): match.verdict(a, b) for a, b, match in found if (a, b) in pairs}

    def ids(self, digests: Collection[Digest]) -> dict[Digest, int]:
        return dict(self._contents.filter(digest__in=digests).values_list("digest", "pk"))

    def _catch_up(self) -> None:
        """Contents are only created under `exclusively`, so no lower id can turn up later."""
        in_order = self._contents.order_by("pk").values_list("pk", "descriptor")
        while rows := list(in_order.filter(pk__gt=self._newest)[:_CATCH_UP_BATCH]):
            self._index.add([key for key, _ in rows], [bytes(descriptor) for _, descriptor in rows])
            self._newest = rows[-1][0]
