"""What follows for contents when assets gain, keep or lose them. Call these inside `exclusively`."""

from collections.abc import Collection, Mapping
from datetime import datetime

import numpy as np
from django.db.models import OuterRef, Q, Subquery

from .. import signals
from ..engine.core.versions import READER_VERSION
from ..engine.media.preview import open_preview
from ..models import Asset, Content, Match, Picture, Preview, Standing
from ..services.cases.changes import follow_files
from ..services.cases.flags import review_cases_around
from ..services.corrections import follow_pixels
from .library import holders_of
from .standings import announce
from .worklists import list_twins, unlist

# Two readers' previews of one file differ by rounding and JPEG noise, which a reduction averages out.
_PREVIEW_REDUCTION, _PREVIEW_TOLERANCE = 4, 6


def queue_stored(content_ids: Collection[int], *, urgent: bool, since: datetime) -> None:
    """For contents that have just been read. `since` is when their assets began to wait."""
    if not content_ids:
        return
    contents = Content.objects.filter(pk__in=content_ids)
    obsolete = Picture.objects.parts().filter(content__in=content_ids).exclude(reader=READER_VERSION)
    more_to_read = Q(resume_at__isnull=False) | Q(pk__in=obsolete.values("content"))
    contents.filter(more_to_read).start_at(Content.Stage.READING, urgent=urgent)
    contents.exclude(more_to_read).start_at(Content.Stage.MATCHING, urgent=urgent)
    contents.filter(queued_at__gt=since).update(queued_at=since)


def follow_holders(former: Mapping[Asset, int | None], *, urgent: bool) -> None:
    """`former` has the content that each asset had before it was read."""
    moved = {asset: before for asset, before in former.items() if asset.content_id != before}
    _catch_up({asset.content_id for asset in former if asset.content_id}, urgent=urgent)
    for asset, before in moved.items():
        if before and asset.content_id:
            _note_succession(before, asset.content_id)
    follow_files({asset.pk: before for asset, before in former.items()})
    follow_pixels({key for asset, before in former.items() for key in (before, asset.content_id) if key})
    if not moved:
        return
    unlist([asset.pk for asset, before in moved.items() if before])
    gained = {asset.content_id for asset in moved if asset.content_id}
    lost = {before for before in moved.values() if before}
    Content.objects.filter(pk__in=lost | (gained - _join_twins(moved, gained))).place_again(urgent=urgent)


def _catch_up(content_ids: Collection[int], *, urgent: bool) -> None:
    """Does again, for contents whose file can be read, what was done while it was missing."""
    contents = Content.objects.filter(pk__in=content_ids)
    cut_short = contents.filter(resume_at__isnull=False).exclude(stage=Content.Stage.READING)
    cut_short.start_at(Content.Stage.READING, urgent=urgent)
    provisional = Match.objects.of_contents(content_ids).filter(from_previews=True)
    pairs = {key: {a, b} for key, a, b in provisional.values_list("pk", "a__content", "b__content")}
    if not pairs:
        return
    readable = Asset.objects.filter(state=Asset.State.READ).first_holders(set().union(*pairs.values()))
    whole_again = set(readable.values_list("content", flat=True))
    if due := [key for key, ends in pairs.items() if ends <= whole_again]:
        Match.objects.filter(pk__in=due).update(version=Match.STALE)
        contents.filter(pk__in=set().union(*(pairs[key] for key in due))).match_again(urgent=urgent)


def _note_succession(old_id: int, new_id: int) -> None:
    """After an edit of metadata, the forest never lacks the picture, and records no lost ancestor."""
    old, new = (Content.objects.defer("lineage").get(pk=key) for key in (old_id, new_id))
    if old.reader != new.reader and not old.has_pixels_of(new) and _look_the_same(old, new):
        old.fingerprint = new.fingerprint
        old.save(update_fields=["fingerprint"])
    if old.has_pixels_of(new):
        Content.objects.filter(Q(pk=old_id) | Q(successor=old_id)).update(successor=new_id)
        Content.objects.filter(pk=new_id).update(successor=None)
        _inherit_verdicts(old_id, new_id)


def _inherit_verdicts(old_id: int, new_id: int) -> None:
    """Those on files that cannot be opened now, since a verdict from their previews would know less."""
    matches = {
        match.b_id if match.a_id == old_id else match.a_id: match
        for match in Match.objects.of_pictures([old_id])
    }
    owners = dict(Picture.objects.filter(pk__in=matches).values_list("pk", "content"))
    readable = set(holders_of(set(owners.values())).values_list("content", flat=True))
    known = {
        new_id,
        *(end for pair in Match.objects.of_pictures([new_id]).values_list("a", "b") for end in pair),
    }
    inherited = [
        match for other, match in matches.items() if owners[other] not in readable and other not in known
    ]
    for match in inherited:
        match.a_id, match.b_id = (new_id if end == old_id else end for end in (match.a_id, match.b_id))
        match.pk, match.from_previews = None, True
    Match.objects.bulk_create(inherited)


def _look_the_same(old: Content, new: Content) -> bool:
    """For a file that was replaced before an upgrade could read it again."""
    previews = Preview.objects.filter(pk__in=[old.pk, new.pk], picture__is_cover=False)
    images = [open_preview(bytes(preview.jpeg), "RGB").reduce(_PREVIEW_REDUCTION) for preview in previews]
    if len(images) < 2 or (old.width, old.height, images[0].size) != (new.width, new.height, images[1].size):
        return False
    return bool(np.abs(np.asarray(images[0], int) - np.asarray(images[1], int)).max() <= _PREVIEW_TOLERANCE)


def _join_twins(assets: Collection[Asset], content_ids: Collection[int]) -> set[int]:
    """One more asset changes nothing in a family, so it takes its twins' standing, with no rebuild.

    Gives the contents for which that could be done.
    """
    twins = Asset.objects.filter(content=OuterRef("pk")).exclude(standing=Standing.PENDING)
    in_families = Content.objects.filter(pk__in=content_ids, family__isnull=False)
    found = in_families.values_list("pk", Subquery(twins.values("standing")[:1]))
    standings = {key: standing for key, standing in found if standing}
    if standings:
        joining = Asset.objects.filter(pk__in=[a.pk for a in assets if a.content_id in standings])
        for key, standing in standings.items():
            joining.filter(content=key).update(standing=standing)
        list_twins(joining)
        announce(signals.analysed, joining)
        review_cases_around(list(standings))
    return set(standings)
