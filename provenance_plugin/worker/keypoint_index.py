"""A worker's keypoint index in memory: the library's newest pictures, and every protected work."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

from django.db.models import Max

from ..engine.core.records import Digest
from ..engine.retrieval.keypoint_index import RECENT_PICTURES, KeypointIndex, RecentKeypoints
from ..models import Picture, Postings, Work, exclusively

_CATCH_UP_BATCH = 2000  # about 13 MB


class StoredKeypointIndex:
    def __init__(self, version: str, threads: Executor) -> None:
        self._version, self._threads = version, threads
        self._rows = Postings.objects.filter(version=version)
        self._index = RecentKeypoints()
        self._read_to: int | None = None
        self._pinned: set[int] = set()

    def store(self, postings: Mapping[Digest, bytes]) -> None:
        """Rows are only created under `exclusively`, so no lower id can turn up later."""
        with exclusively():
            ids = dict(Picture.objects.filter(digest__in=postings).values_list("pk", "digest"))
            theirs = Postings.objects.filter(picture__in=ids)
            theirs.exclude(version=self._version).only("pk").delete()
            Postings.objects.bulk_create(
                Postings(picture_id=key, version=self._version, packed=postings[ids[key]])
                for key in sorted(ids.keys() - set(theirs.values_list("picture", flat=True)))
            )

    def votes(self, postings: Sequence[bytes]) -> list[dict[Digest, int]]:
        self.catch_up()
        found = self._index.votes(postings, self._threads)
        rows = Postings.objects.filter(pk__in={key for votes in found for key in votes})
        digests = dict(rows.values_list("pk", "picture__digest"))
        return [{digests[key]: count for key, count in votes.items() if key in digests} for votes in found]

    def catch_up(self) -> None:
        if self._read_to is None:
            self._read_to = (
                Postings.objects.aggregate(newest=Max("pk", default=0))["newest"] - RECENT_PICTURES
            )
        in_order = self._rows.order_by("pk").values_list("pk", "packed")
        while rows := list(in_order.filter(pk__gt=self._read_to)[:_CATCH_UP_BATCH]):
            for key, packed in rows:
                self._index.add(key, bytes(packed))
            self._read_to = rows[-1][0]
        self._pin_protected_works(self._index.pinned, older_than=self._read_to - RECENT_PICTURES // 2)

    def _pin_protected_works(self, pinned: KeypointIndex, older_than: int) -> None:
        """Well before their shard is dropped."""
        if older_than <= 0:
            return
        protected = self._rows.filter(
            pk__lte=older_than, picture__digest__in=Work.objects.in_force().values("digest")
        )
        new = sorted(set(protected.values_list("pk", flat=True)) - self._pinned)
        for start in range(0, len(new), _CATCH_UP_BATCH):
            for key, packed in self._rows.filter(pk__in=new[start : start + _CATCH_UP_BATCH]).values_list(
                "pk", "packed"
            ):
                pinned.add(key, bytes(packed))
                self._pinned.add(key)
