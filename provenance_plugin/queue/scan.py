"""Compares the host's rows and files with what we last read, and queues whatever differs."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import methodcaller

from django.core.files.storage import FileSystemStorage

from ..models import MOST_CRASHES, Asset, Content, FlagUpdate, Standing, afresh, exclusively
from ..models.chunks import change_in_chunks, in_chunks
from ..sources import Source, library_sources, sources
from ..sources.files import EntryFile, StoredFile

_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Difference:
    """What was found in one chunk of a source's rows, by object id."""

    source: str
    checked: int = 0
    replaced: set[str] = field(default_factory=set)  # Rows that are new, gone, or name another file.
    touched: set[str] = field(default_factory=set)  # The name is the same, but the file may not be.

    def __len__(self) -> int:
        return len(self.replaced) + len(self.touched)

    def queue(self) -> None:
        if self:
            with exclusively():
                Asset.objects.queue(self.source, sorted(self.replaced), urgent=False)
                Asset.objects.filter(source=self.source, object_id__in=self.touched).recheck(urgent=False)


def retry_failures() -> None:
    """Not those that kill workers, which would kill the scan."""
    for model in (Asset, Content, FlagUpdate):
        retried = model.objects.failing().filter(claims__lt=MOST_CRASHES)
        change_in_chunks(retried, lambda rows: rows.update(**afresh()))


def differences() -> Iterator[Difference]:
    untracked = set(Asset.objects.order_by().values_list("source", flat=True).distinct()) - sources().keys()
    for label in untracked:
        yield from (Difference(label, replaced=object_ids) for object_ids in _object_ids(label))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        for source in library_sources().values():
            for rows in in_chunks(source.rows()):
                yield _compare(source, {str(key): file for key, file in source.files_of(rows)}, threads)
            for object_ids in _object_ids(source.label):
                with_files = {key for key, file in source.locate(object_ids).items() if file}
                yield Difference(source.label, replaced=object_ids - with_files)


def _compare(
    source: Source, files: Mapping[str, StoredFile | EntryFile | None], threads: Executor
) -> Difference:
    present = {key: file for key, file in files.items() if file}
    known = Asset.objects.filter(source=source.label, object_id__in=present)
    replaced, touched, stamps = set(present), set(), {}
    for key, state, name, stamp in known.values_list("object_id", "state", "name", "stamp"):
        if state in Asset.UNFINISHED:
            replaced.remove(key)
        elif name == present[key].name:
            replaced.remove(key)
            if stamp and state == Asset.State.READ:
                stamps[key] = stamp
            else:
                touched.add(key)
    # Threads hide a remote storage's round trips, and would only slow a local one.
    is_local = all(isinstance(file.storage, FileSystemStorage) for file in present.values())
    now = (map if is_local else threads.map)(methodcaller("stamp"), [present[key] for key in stamps])
    touched |= {key for key, stamp in zip(stamps, now, strict=True) if stamp != stamps[key]}
    return Difference(source.label, len(files), replaced, touched)


def _object_ids(label: str) -> Iterator[set[str]]:
    """Not of protected assets that are already known to have lost their file."""
    assets = Asset.objects.filter(source=label).exclude(standing=Standing.NOT_A_PICTURE, name="")
    return (set(chunk.values_list("object_id", flat=True)) for chunk in in_chunks(assets, "object_id"))
