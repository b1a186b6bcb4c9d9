"""The database and the host's storage, as the engine's `Library`."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO

from django.db.models import Min

from ..engine.core.errors import FileChanged
from ..engine.core.library import Pair, PictureFile
from ..engine.core.records import Digest, Picture, Verdict
from ..engine.retrieval.index import DamagedSnapshot, DescriptorIndex
from ..models import Asset, Content, Descriptor, Generation, Match, SnapshotPart, StoredFeatures, exclusively
from ..sources import locate, sources

_CATCH_UP_BATCH = 10_000
_SNAPSHOT_PART_BYTES = 4 << 20
_SNAPSHOT_EVERY = 20_000  # descriptors; catching up on that many takes a fraction of a second
_MOST_DELETED = 0.2  # of a snapshot, before it is made anew

logger = logging.getLogger(__name__)


class DatabaseLibrary:
    def __init__(self, generation: str, version: str) -> None:
        self.generation, self.version = generation, version
        self._descriptors = Descriptor.objects.filter(generation=generation)
        self._row = Generation.objects.filter(pk=generation)
        self._index: DescriptorIndex | None = None
        self._snapshot_to = 0

    def is_serving(self) -> bool:
        return self._row.filter(serving=True).exists()

    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        return self.catch_up().search([picture.descriptor for picture in pictures], self._lookup)

    def pictures(self, **contents: Any) -> dict[int, Picture]:
        """By id, for the contents that the filter picks."""
        among = Content.objects.filter(**contents, preview__isnull=False).select_related("preview").in_bulk()
        # Asked for by content alone, or a planner may walk the whole generation.
        rows = Descriptor.objects.filter(content__in=among).values_list("content", "generation", "vector")
        return {
            key: among[key].picture(bytes(vector))
            for key, made_by, vector in rows
            if made_by == self.generation
        }

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, PictureFile]:
        pictures = self.pictures(digest__in=digests)
        firsts = Asset.objects.filter(content__in=pictures, source__in=sources()).values("content")
        holders = Asset.objects.filter(pk__in=firsts.annotate(first=Min("pk")).values("first"))
        files = locate(holders)
        held = {}
        for asset in holders:
            if picture := pictures.get(asset.content_id or 0):
                file = files.get(asset.pk)
                held[picture.digest] = PictureFile(
                    picture, file.open if file else partial(_gone, picture.digest)
                )
        return held

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        ids = ids_of({digest for pair in pairs for digest in pair})
        digests = {key: digest for digest, key in ids.items()}
        firsts, seconds = ({ids[pair[end]] for pair in pairs if pair[end] in ids} for end in (0, 1))
        matches = Match.objects.filter(a__in=firsts, version=self.version)
        found = ((digests[m.a_id], digests[m.b_id], m) for m in matches if m.b_id in seconds)
        return {(a, b): match.verdict(a, b) for a, b, match in found if (a, b) in pairs}

    def features(self, digests: Collection[Digest]) -> Mapping[Digest, bytes]:
        rows = StoredFeatures.objects.filter(content__digest__in=digests).values_list(
            "content__digest", "packed"
        )
        return {digest: bytes(packed) for digest, packed in rows}

    def store_features(self, features: Mapping[Digest, bytes]) -> None:
        with exclusively():
            rows = [
                StoredFeatures(content_id=key, packed=features[digest])
                for digest, key in ids_of(features).items()
            ]
            StoredFeatures.objects.bulk_create(rows, ignore_conflicts=True)  # another worker's are the same

    def catch_up(self) -> DescriptorIndex:
        """Descriptors are only created under `exclusively`, so no lower id can turn up later."""
        if self._index is None:
            self._index = self._from_snapshot()
        index, in_order = self._index, self._descriptors.order_by("pk").values_list("pk", "vector")
        while rows := list(in_order.filter(pk__gt=index.newest)[:_CATCH_UP_BATCH]):
            index.add([key for key, _ in rows], [bytes(vector) for _, vector in rows])
        if index.compressed and self._snapshot_is_due(index):
            self._save_snapshot(index)
        return index

    def _lookup(self, ids: Collection[int]) -> dict[int, tuple[Digest, bytes]]:
        rows = Descriptor.objects.filter(pk__in=ids).values_list("pk", "content__digest", "vector")
        return {key: (digest, bytes(vector)) for key, digest, vector in rows}

    def _from_snapshot(self) -> DescriptorIndex:
        index = DescriptorIndex()
        try:
            if snapshot := SnapshotPart.objects.joined(self.generation):
                index.restore(snapshot)
        except DamagedSnapshot as error:
            logger.warning("The index's snapshot is damaged (%s); rebuilding it.", error)
        if len(index) and self._descriptors.filter(pk__lte=index.newest).count() < (1 - _MOST_DELETED) * len(
            index
        ):
            index = DescriptorIndex()
        self._snapshot_to = index.newest
        return index

    def _snapshot_is_due(self, index: DescriptorIndex) -> bool:
        if self._snapshot_to and index.count_after(self._snapshot_to) >= _SNAPSHOT_EVERY:
            self._snapshot_to = self._row.values_list("snapshot_to", flat=True).get()  # another worker's
        return not self._snapshot_to or index.count_after(self._snapshot_to) >= _SNAPSHOT_EVERY

    def _save_snapshot(self, index: DescriptorIndex) -> None:
        snapshot = index.snapshot()
        with exclusively():
            if self._row.update(snapshot_to=index.newest):
                SnapshotPart.objects.filter(generation=self.generation).only("pk").delete()
                for start in range(0, len(snapshot), _SNAPSHOT_PART_BYTES):
                    data = snapshot[start : start + _SNAPSHOT_PART_BYTES]
                    SnapshotPart.objects.create(generation_id=self.generation, data=data)
        self._snapshot_to = index.newest


def ids_of(digests: Collection[Digest]) -> dict[Digest, int]:
    return dict(Content.objects.filter(digest__in=digests).values_list("digest", "pk"))


def _gone(digest: Digest) -> BinaryIO:
    raise FileChanged(digest)
