"""Finds out what became of pending assets, and describes any bytes that are new."""

import logging
from collections import defaultdict
from collections.abc import Collection
from functools import partial

from ..engine.errors import UnreadablePicture, reason_for
from ..engine.records import Digest, Picture
from ..engine.stages import Engine
from ..models import Asset, Content, Preview, afresh, exclusively
from ..sources import sources
from .leases import Lease

logger = logging.getLogger(__name__)


def read_assets(lease: Lease[Asset], engine: Engine) -> None:
    names = _current_names(lease.rows)
    tracked = sources()
    changed = []
    for asset in lease.rows:
        if asset.pk in names:
            now = names[asset.pk], tracked[asset.source].stamp(names[asset.pk])
            if not (asset.content_id and asset.stamp and (asset.name, asset.stamp) == now):
                changed.append(asset)
            asset.name, asset.stamp = now

    contents = Content.objects.filter(version=engine.version)
    outcomes, pictures = engine.describe(
        [partial(tracked[asset.source].open, asset.name) for asset in changed],
        known=lambda digests: list(contents.filter(digest__in=digests).values_list("digest", flat=True)),
    )
    outcome_of = {asset.pk: outcome for asset, outcome in zip(changed, outcomes, strict=True)}

    with exclusively():
        assets = lease.still_held()
        digests = {outcome for asset in assets if isinstance(outcome := outcome_of.get(asset.pk), str)}
        _store([picture for picture in pictures if picture.digest in digests], engine.version)
        content_ids = dict(contents.filter(digest__in=digests).values_list("digest", "pk"))
        unheld = set(contents.filter(digest__in=digests, assets=None).values_list("pk", flat=True))
        touched: set[int | None] = set()
        for asset in assets:
            before = asset.content_id
            if asset.pk not in names:
                asset.delete()
                touched.add(before)
            elif _record(asset, outcome_of.get(asset.pk), content_ids, lease) and asset.content_id != before:
                touched |= {before, asset.content_id}

        urgent = any(asset.urgent for asset in assets)
        # Content that no asset held was passed over by its neighbours, so it must look for them itself.
        contents.filter(pk__in=unheld).update(stage=Content.Stage.MATCHING, urgent=urgent, **afresh())
        Content.objects.filter(pk__in=[key for key in touched if key]).place_again(urgent=urgent)


def _current_names(assets: Collection[Asset]) -> dict[int, str]:
    """By asset id, for those that the host still has."""
    keys: dict[str, dict[str, int]] = defaultdict(dict)
    for asset in assets:
        keys[asset.source][asset.object_id] = asset.pk
    return {
        keys[label][object_id]: name
        for label, source in sources().items()
        for object_id, name in source.file_names(keys[label]).items()
        if object_id in keys[label]
    }


def _store(pictures: Collection[Picture], version: str) -> None:
    """Another worker may have stored some of them in the meantime."""
    new = {picture.digest: picture for picture in pictures}
    for digest in Content.objects.filter(version=version, digest__in=new).values_list("digest", flat=True):
        del new[digest]
    contents = Content.objects.bulk_create(Content.of(picture, version) for picture in new.values())
    Preview.objects.bulk_create(
        Preview(content=content, jpeg=new[content.digest].preview) for content in contents
    )


def _record(
    asset: Asset, outcome: Digest | Exception | None, content_ids: dict[Digest, int], lease: Lease[Asset]
) -> bool:
    """`outcome` is None for an unchanged file. Returns False if the asset has to be read again."""
    fields = {"state": Asset.State.READ, "name": asset.name, "stamp": asset.stamp, **afresh()}
    if isinstance(outcome, UnreadablePicture | FileNotFoundError):
        asset.content_id = None
        fields |= {"state": Asset.State.SKIPPED, "reason": reason_for(outcome)}
    elif isinstance(outcome, Exception):  # perhaps an outage, which must not pass for a deletion
        logger.warning("Could not read %s %s: %r", asset.source, asset.object_id, outcome)
        lease.held().filter(pk=asset.pk).update(name=asset.name, stamp="")
        lease.fail([asset], outcome)
        return False
    elif outcome is not None:
        if outcome not in content_ids:  # it was known a moment ago, and has been deleted since
            return False
        asset.content_id = content_ids[outcome]
    Asset.objects.filter(pk=asset.pk).update(content_id=asset.content_id, **fields)
    return True
