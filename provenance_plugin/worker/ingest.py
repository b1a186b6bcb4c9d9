"""Finds out what became of pending assets, and describes any bytes that are new."""

import logging
from collections.abc import Collection, Mapping
from functools import cache

from django.utils import timezone

from ..engine.core.errors import NotAPicture, ProvenanceError, UnreadablePicture, reason_for
from ..engine.core.records import Digest, Picture
from ..engine.stages import Engine
from ..models import Alias, Asset, Case, Content, Descriptor, Preview, Standing, afresh, exclusively
from ..queue.leases import Lease
from ..services.cases.flags import withdraw_flags_of
from ..sources import Located, locate, sources
from ..sources.files import is_named_as_something_else
from .library import DatabaseLibrary, ids_of

Outcome = Digest | Exception
_SAMPLE = 10

logger = logging.getLogger(__name__)


def read_assets(lease: Lease[Asset], engine: Engine, library: DatabaseLibrary) -> None:
    located = locate(lease.rows)
    files = {key: file for key, file in located.items() if file}
    stamps = dict(zip(files, engine.threads.map(lambda file: file.stamp(), files.values()), strict=True))
    changed = [
        asset
        for asset in lease.rows
        if asset.pk in files
        and not (
            asset.content_id
            and asset.stamp
            and (asset.name, asset.stamp) == (files[asset.pk].name, stamps[asset.pk])
        )
    ]
    found, pictures = engine.describe([files[asset.pk].open for asset in changed], known=ids_of)
    outcomes = _sparing_outages(dict(zip(changed, found, strict=True)))

    with exclusively():
        if not library.is_serving():  # these descriptors are for an index that has just been retired
            return
        assets = lease.still_held()
        digests = {outcome for asset in assets if isinstance(outcome := outcomes.get(asset), str)}
        _store([picture for picture in pictures if picture.digest in digests], library)
        content_ids = ids_of(digests)
        # Content that no asset held was passed over by its neighbours, so it must look for them itself.
        urgent = any(asset.urgent for asset in assets)
        Content.objects.filter(digest__in=digests, assets=None).match_again(urgent=urgent)

        touched: set[int | None] = set()
        lease.held().filter(pk__in=files.keys() - {asset.pk for asset in changed}).update(
            state=Asset.State.READ, **afresh()
        )
        for asset in assets:
            before = asset.content_id
            if asset.pk not in files:
                _forget(asset, row_remains=asset.pk in located or asset.source not in sources())
            elif asset in outcomes:
                _record(asset, files[asset.pk], stamps[asset.pk], outcomes[asset], content_ids, lease)
            if asset.content_id != before:
                touched |= {before, asset.content_id}
        Content.objects.filter(pk__in=[key for key in touched if key]).place_again(urgent=urgent)


def _sparing_outages(outcomes: Mapping[Asset, Outcome]) -> dict[Asset, Outcome]:
    """An unmounted disk or lost bucket also says "no such file". A file is gone only if others remain."""

    @cache
    def has_files(label: str) -> bool:
        source = sources()[label]
        ends = (source.rows().order_by(order)[:_SAMPLE] for order in ("pk", "-pk"))
        return any(file and file.exists() for rows in ends for _, file in source.files_of(rows))

    outage = ProvenanceError("the storage seems unavailable: neither this file nor others can be found")
    return {
        asset: outage
        if isinstance(outcome, FileNotFoundError) and asset.content_id and not has_files(asset.source)
        else outcome
        for asset, outcome in outcomes.items()
    }


def _store(pictures: Collection[Picture], library: DatabaseLibrary) -> None:
    """Another worker may have stored some of them in the meantime."""
    stored = ids_of([picture.digest for picture in pictures])
    new = [picture for picture in pictures if picture.digest not in stored]
    contents = Content.objects.bulk_create(Content.of(picture, library.version) for picture in new)
    pairs = list(zip(contents, new, strict=True))
    Preview.objects.bulk_create(Preview(content=content, jpeg=picture.preview) for content, picture in pairs)
    Descriptor.objects.bulk_create(
        Descriptor(content=content, generation_id=library.generation, vector=picture.descriptor)
        for content, picture in pairs
    )
    Alias.objects.bulk_create(
        Alias(content=content, name=name)
        for content, picture in pairs
        for name in picture.file.declaration.ids
    )


def _forget(asset: Asset, row_remains: bool) -> None:
    withdraw_flags_of(asset)
    asset.content_id = None
    if row_remains and Case.objects.filter(subject=asset).exists():  # protection awaits its next file
        Asset.objects.filter(pk=asset.pk).update(
            state=Asset.State.READ,
            standing=Standing.NOT_A_PICTURE,
            content=None,
            name="",
            stamp="",
            **afresh(),
        )
    else:
        Asset.objects.filter(pk=asset.pk).delete()


def _record(
    asset: Asset,
    file: Located,
    stamp: str,
    outcome: Outcome,
    content_ids: Mapping[Digest, int],
    lease: Lease[Asset],
) -> None:
    row = Asset.objects.filter(pk=asset.pk)
    fields = {"state": Asset.State.READ, "name": file.name, "stamp": stamp, **afresh()}
    if isinstance(outcome, UnreadablePicture | FileNotFoundError):
        if asset.content_id:
            withdraw_flags_of(asset)
        asset.content_id = None
        quietly = isinstance(outcome, NotAPicture) and is_named_as_something_else(file.name)
        fields |= (
            {"standing": Standing.NOT_A_PICTURE}
            if quietly
            else {"standing": Standing.SKIPPED, "reason": reason_for(outcome)}
        )
    elif isinstance(outcome, Exception):  # perhaps an outage, which must not pass for a deletion
        logger.warning("Could not read %s %s: %r", asset.source, asset.object_id, outcome)
        row.filter(content=None).update(name=file.name)
        lease.fail([asset], outcome)
        return
    elif outcome not in content_ids:  # it was known a moment ago and has been deleted since: read it again
        return
    elif asset.content_id != content_ids[outcome]:
        asset.content_id = content_ids[outcome]
        fields |= {"standing": Standing.PENDING, "first_seen_at": timezone.now()}
    row.update(content_id=asset.content_id, **fields)
