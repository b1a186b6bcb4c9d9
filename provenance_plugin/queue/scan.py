"""Compares the host's rows and files with what we last read, and queues whatever differs."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor

from django.core.files.storage import FileSystemStorage

from ..models import MOST_CRASHES, Asset, Content, Standing, afresh, exclusively
from ..models.chunks import in_chunks
from ..sources import FieldSource, field_sources, sources
from ..sources.files import StoredFile

_REQUESTS_AT_ONCE = 16


def retry_failures() -> None:
    """Not those that kill workers, which would kill the scan."""
    with exclusively():
        for model in (Asset, Content):
            model.objects.failing().filter(claims__lt=MOST_CRASHES).update(**afresh())


def differences() -> Iterator[tuple[str, int, set[str]]]:
    """A chunk at a time: a source, how many rows were gone through, and the ids of those that differ."""
    untracked = set(Asset.objects.order_by().values_list("source", flat=True).distinct()) - sources().keys()
    for label in untracked:
        for object_ids in _object_ids(label):
            yield label, 0, object_ids
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        for source in field_sources().values():
            for rows in in_chunks(source.rows()):
                files = {str(key): file for key, file in source.files_of(rows)}
                yield source.label, len(files), _changed(source, files, threads)
            for object_ids in _object_ids(source.label):
                yield (
                    source.label,
                    0,
                    object_ids - {key for key, file in source.locate(object_ids).items() if file},
                )


def _changed(source: FieldSource, files: Mapping[str, StoredFile | None], threads: Executor) -> set[str]:
    present = {key: file for key, file in files.items() if file}
    known = Asset.objects.filter(source=source.label, object_id__in=present)
    waiting, stamps = set(), {}
    for key, state, name, stamp in known.values_list("object_id", "state", "name", "stamp"):
        if state == Asset.State.PENDING:
            waiting.add(key)
        elif stamp and name == present[key].name:
            stamps[key] = stamp
    # Threads hide a remote storage's round trips, and would only slow a local one.
    is_local = all(isinstance(file.storage, FileSystemStorage) for file in present.values())
    now = (map if is_local else threads.map)(StoredFile.stamp, [present[key] for key in stamps])
    return (
        present.keys()
        - waiting
        - {key for key, stamp in zip(stamps, now, strict=True) if stamp == stamps[key]}
    )


def queue(label: str, object_ids: Collection[str]) -> None:
    if object_ids:
        with exclusively():
            Asset.objects.queue(label, sorted(object_ids), urgent=False)


def _object_ids(label: str) -> Iterator[set[str]]:
    """Not of protected assets that are already known to have lost their file."""
    assets = Asset.objects.filter(source=label).exclude(standing=Standing.NOT_A_PICTURE, name="")
    return (set(chunk.values_list("object_id", flat=True)) for chunk in in_chunks(assets, "object_id"))
