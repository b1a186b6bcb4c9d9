"""A worker's index in memory, kept in step with the descriptors in the database."""

import logging

import torch

from ..engine.retrieval.index import DamagedSnapshot, DescriptorIndex
from ..models import Descriptor, Generation, SnapshotPart, exclusively

_CATCH_UP_BATCH = 10_000
_SNAPSHOT_PART_BYTES = 4 << 20
_SNAPSHOT_EVERY = 20_000  # descriptors; catching up on that many takes a fraction of a second
_MOST_DELETED = 0.2  # of a snapshot, before it is made anew

logger = logging.getLogger(__name__)


class StoredIndex:
    def __init__(self, generation: str, device: torch.device, *, read_only: bool) -> None:
        self._generation, self._device, self._read_only = generation, device, read_only
        self._descriptors = Descriptor.objects.filter(generation=generation)
        self._row = Generation.objects.filter(pk=generation)
        self._index: DescriptorIndex | None = None
        self._snapshot_to = 0

    def catch_up(self) -> DescriptorIndex:
        """Descriptors are only created under `exclusively`, so no lower id can turn up later."""
        if self._index is None:
            self._index = self._from_snapshot()
        index, in_order = self._index, self._descriptors.order_by("pk").values_list("pk", "vector")
        while rows := list(in_order.filter(pk__gt=index.newest)[:_CATCH_UP_BATCH]):
            index.add([key for key, _ in rows], [bytes(vector) for _, vector in rows])
        if index.compressed and not self._read_only and self._snapshot_is_due(index):
            self._save_snapshot(index)
        return index

    def _from_snapshot(self) -> DescriptorIndex:
        index = DescriptorIndex(self._device)
        try:
            if snapshot := SnapshotPart.objects.joined(self._generation):
                index.restore(snapshot)
        except DamagedSnapshot as error:
            logger.warning("The index's snapshot is damaged (%s); rebuilding it.", error)
        remaining = self._descriptors.filter(pk__lte=index.newest)
        if len(index) and remaining.count() < (1 - _MOST_DELETED) * len(index):
            index = DescriptorIndex(self._device)
        self._snapshot_to = index.newest
        return index

    def _snapshot_is_due(self, index: DescriptorIndex) -> bool:
        if self._snapshot_to and index.count_after(self._snapshot_to) >= _SNAPSHOT_EVERY:
            self._snapshot_to = self._row.values_list("snapshot_to", flat=True).get()  # another worker's
        return not self._snapshot_to or index.count_after(self._snapshot_to) >= _SNAPSHOT_EVERY

    def _save_snapshot(self, index: DescriptorIndex) -> None:
        """One part for each transaction, as a snapshot grows with the library.

        A worker that starts meanwhile finds the snapshot cut short, and reads the descriptors instead.
        """
        snapshot, self._snapshot_to = index.snapshot(), index.newest
        with exclusively():
            # A count that always rises tells two workers apart, even if they save the same index.
            turn = max(index.newest, self._row.values_list("snapshot_to", flat=True).get() + 1)
            self._row.update(snapshot_to=turn)
            parts = SnapshotPart.objects.filter(generation=self._generation)
            old = list(parts.order_by("-pk").values_list("pk", flat=True))
        for key in old:
            with exclusively():
                parts.filter(pk=key).only("pk").delete()
        for start in range(0, len(snapshot), _SNAPSHOT_PART_BYTES):
            with exclusively():
                if not self._row.filter(snapshot_to=turn).exists():
                    return  # Another worker has begun a newer one, or the generation is retired.
                data = snapshot[start : start + _SNAPSHOT_PART_BYTES]
                SnapshotPart.objects.create(generation_id=self._generation, data=data)
