"""Finds out what became of queued assets, and describes any bytes that are new.

Only a row's going, or new bytes, destroys what is known of a file. One that cannot be read is missing.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Any

from django.utils import timezone

from ..engine.core.errors import NotAPicture, UnreadablePicture, reason_for
from ..engine.core.records import Credit, Digest, Picture
from ..engine.core.versions import READER_VERSION
from ..engine.media.files import digest_of
from ..engine.media.sidecars import UnreadableSidecar, read_sidecar
from ..engine.stages import Engine
from ..models import Asset, Content, Standing, afresh, exclusively
from ..queue.leases import Lease
from ..services.cases.changes import is_in_a_case
from ..services.cases.flags import withdraw_flags_of
from ..sources import Located, locate, sources
from ..sources.files import EntryFile, is_named_as_something_else
from .holders import follow_holders, queue_stored
from .library import DatabaseLibrary, ids_of, is_lost
from .pictures import PICTURES_AT_ONCE, store_files

# A missing file is looked for again after a quarter of the time that it has been gone, within these bounds.
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=3), timedelta(hours=1)

logger = logging.getLogger(__name__)


@dataclass
class _Reading:
    """What was found for one asset."""

    asset: Asset
    file: Located | None
    row_remains: bool
    stamp: str = ""
    outcome: Digest | Exception | None = None  # None if the file is as it was
    sidecar: dict[str, str] | None = None  # None if they were not read


def read_assets(lease: Lease[Asset], engine: Engine, library: DatabaseLibrary) -> None:
    readings, pictures = _read(lease.rows, engine)
    for picture in chain.from_iterable(pictures.values()):
        engine.forget(picture.digest)  # An earlier reader may have made another preview of it.
    for batch in _transactions(readings, pictures):
        with exclusively():
            if not library.is_serving():  # These descriptors are for an index that has just been retired.
                return
            held = set(lease.still_held())
            _store([reading for reading in batch if reading.asset in held], pictures, lease, library)


def _read(assets: Sequence[Asset], engine: Engine) -> tuple[list[_Reading], dict[Digest, list[Picture]]]:
    located = locate(assets)
    readings = [
        _Reading(asset, located.get(asset.pk), asset.pk in located or asset.source not in sources())
        for asset in assets
    ]
    contents = Content.objects.only("digest", "reader").in_bulk({a.content_id for a in assets} - {None})

    def has_changed(reading: _Reading) -> bool:
        asset, file = reading.asset, reading.file
        if file is None:
            return False
        reading.stamp = file.stamp()
        is_current = asset.content_id in contents and contents[asset.content_id].reader == READER_VERSION
        return not (is_current and asset.stamp and (asset.name, asset.stamp) == (file.name, reading.stamp))

    changes = engine.threads.map(has_changed, readings)
    changed = [(r, r.file) for r, change in zip(readings, changes, strict=True) if change and r.file]
    list(engine.threads.map(_read_sidecars, (reading for reading, _ in changed)))
    outcomes, pictures = engine.describe([file.open for _, file in changed], known=_currently_read)
    for (reading, file), outcome in zip(changed, outcomes, strict=True):
        reading.outcome = outcome
        if isinstance(outcome, UnreadablePicture) and reading.asset.content_id in contents:
            reading.outcome = _unless_same_bytes(outcome, file, contents[reading.asset.content_id].digest)
    by_file = defaultdict(list)
    for picture in pictures:
        by_file[picture.file.digest].append(picture)
    return readings, dict(by_file)


def _read_sidecars(reading: _Reading) -> None:
    if not isinstance(reading.file, EntryFile):
        return
    credit = Credit()
    for sidecar in reading.file.sidecars:
        try:
            with sidecar.open() as file:
                credit |= read_sidecar(file, reading.file.name)
        except (UnreadableSidecar, UnreadablePicture) as error:
            logger.warning("Passed over %r in %s: %s", sidecar.name, reading.asset.source, error)
        except (
            Exception
        ) as error:  # Storages raise all sorts. What was known stays, and the next scan retries.
            logger.warning("Could not read %r in %s: %r", sidecar.name, reading.asset.source, error)
            reading.stamp = ""
            return
    reading.sidecar = credit.stated()


def _currently_read(digests: Collection[Digest]) -> set[Digest]:
    current = Content.objects.filter(digest__in=digests, reader=READER_VERSION)
    return set(current.values_list("digest", flat=True))


def _unless_same_bytes(refusal: UnreadablePicture, file: Located, digest: Digest) -> Exception | None:
    """A failing disk, or a new reader, can refuse bytes that were analysed before. They are not lost."""
    try:
        with file.open() as stream:
            return None if digest_of(stream) == digest else refusal
    except UnreadablePicture:
        return refusal
    except Exception as error:  # Storages raise all sorts.
        return error


def _transactions(
    readings: Sequence[_Reading], pictures: Mapping[Digest, Sequence[Picture]]
) -> Iterator[list[_Reading]]:
    batch: list[_Reading] = []
    size = 0
    for reading in readings:
        batch.append(reading)
        size += len(pictures.get(reading.outcome, ())) if isinstance(reading.outcome, str) else 0
        if size >= PICTURES_AT_ONCE or reading is readings[-1]:
            yield batch
            batch, size = [], 0


def _store(
    readings: Sequence[_Reading],
    pictures: Mapping[Digest, Sequence[Picture]],
    lease: Lease[Asset],
    library: DatabaseLibrary,
) -> None:
    found = {r.asset: r.outcome for r in readings if isinstance(r.outcome, str)}
    digests = set(found.values())
    urgent = any(reading.asset.urgent for reading in readings)
    # Another worker may have stored some of them in the meantime.
    new = sorted((digests & pictures.keys()) - _currently_read(digests))
    stored = store_files([picture for digest in new for picture in pictures[digest]], library)
    # A content that nothing holds was passed over by its neighbours, so it must look for them itself.
    unheld = Content.objects.filter(digest__in=digests, assets=None).values_list("pk", flat=True)
    since = min((asset.queued_at for asset in found), default=timezone.now())
    queue_stored({*stored.values(), *unheld}, urgent=urgent, since=since)
    content_ids = ids_of(_currently_read(digests))

    former = {reading.asset: reading.asset.content_id for reading in readings}
    settled = []
    for reading in readings:
        if reading.file is None:
            _forget(reading.asset, reading.row_remains)
        elif not _record(reading, reading.file, content_ids, lease):
            continue
        settled.append(reading.asset)
    follow_holders({asset: former[asset] for asset in settled}, urgent=urgent)


def _forget(asset: Asset, row_remains: bool) -> None:
    withdraw_flags_of(asset)
    asset.content_id = None
    row = Asset.objects.filter(pk=asset.pk)
    if row_remains and is_in_a_case(asset):
        emptied = {"standing": Standing.NOT_A_PICTURE, "content": None, "name": "", "stamp": ""}
        row.update(state=Asset.State.READ, reader=READER_VERSION, **emptied, **afresh())
    else:
        row.delete()


def _record(reading: _Reading, file: Located, content_ids: Mapping[Digest, int], lease: Lease[Asset]) -> bool:
    """False if it is still unknown what the file holds."""
    asset, outcome = reading.asset, reading.outcome
    row = Asset.objects.filter(pk=asset.pk)
    fields = {"state": Asset.State.READ, "name": file.name, "stamp": reading.stamp, **afresh()}
    if isinstance(outcome, UnreadablePicture):
        if asset.content_id:
            withdraw_flags_of(asset)
        asset.content_id = None
        if isinstance(outcome, NotAPicture) and is_named_as_something_else(file.name):
            fields |= {"standing": Standing.NOT_A_PICTURE}
        else:
            fields |= {"standing": Standing.SKIPPED, "reason": reason_for(outcome)}
    elif isinstance(outcome, Exception):
        if isinstance(outcome, FileNotFoundError) or (asset.content_id and is_lost(outcome)):
            row.update(**fields | _missing(reading, file, outcome))
        else:
            logger.warning("Could not read %s %s: %r", asset.source, asset.object_id, outcome)
            row.filter(content=None).update(name=file.name)
            lease.fail([asset], outcome)
        return False
    elif outcome is not None and outcome not in content_ids:
        return False  # Its content has been deleted since it was found to be known, so it is read again.
    elif outcome is not None and asset.content_id != content_ids[outcome]:
        asset.content_id = content_ids[outcome]
        fields |= {"standing": Standing.PENDING, "first_seen_at": timezone.now()}
    if reading.sidecar not in (None, asset.sidecar):
        fields |= {"sidecar": reading.sidecar}
        Content.objects.filter(pk=asset.content_id or 0).place_again(urgent=asset.urgent)  # for its worklists
    row.update(content_id=asset.content_id, reader=READER_VERSION, **fields)
    return True


def _missing(reading: _Reading, file: Located, error: Exception) -> dict[str, Any]:
    asset, now = reading.asset, timezone.now()
    # With its stamp kept, a file that comes back as it was need not be opened.
    is_absent = asset.name == file.name and not reading.stamp
    return {
        "state": Asset.State.MISSING,
        "stamp": asset.stamp if is_absent else "",
        "reason": reason_for(error),
        "available_at": now + min(max((now - asset.queued_at) / 4, _SHORTEST_WAIT), _LONGEST_WAIT),
        **({} if asset.content_id else {"standing": Standing.SKIPPED}),
    }
