"""Follows the files of cases and flags as a worker reads them. Call it inside `exclusively`."""

from collections.abc import Mapping

from ...models import Asset, CaseEvent, Content, Flag, Work
from ..deletions import on_record
from .flags import request_updates


def is_in_a_case(asset: Asset) -> bool:
    """Such an asset is kept for as long as its row is there, to await its next file."""
    return Asset.objects.filter(on_record(), pk=asset.pk).exists()


def follow_files(former_content_ids: Mapping[int, int | None]) -> None:
    """For assets, by id, that have just been read. Their former contents must still exist."""
    read = Asset.objects.filter(on_record(), pk__in=former_content_ids).select_related("content")
    for asset in read:
        if not (content := asset.content):
            continue
        former = Content.objects.filter(pk=former_content_ids[asset.pk] or 0).first()
        if former and former != content and former.has_pixels_of(content):
            _follow_metadata_edit(asset, former, content)
        _protect_first_picture(asset, content)
        if former != content:
            _protect_next_picture(asset, content)


def _follow_metadata_edit(asset: Asset, former: Content, content: Content) -> None:
    """The picture is the same, so its protection and the decisions about it hold."""
    Work.objects.filter(asset=asset, digest=former.digest).update(digest=content.digest, name=asset.name)
    Flag.objects.filter(asset=asset, digest=former.digest).update(digest=content.digest)
    Flag.objects.filter(work=asset, work_digest=former.digest).update(work_digest=content.digest)


def _protect_first_picture(asset: Asset, content: Content) -> None:
    """For an asset that was protected before it was read."""
    unread = Work.objects.filter(asset=asset, digest="")
    request_updates(list(unread.values_list("case", flat=True)))
    unread.update(digest=content.digest, name=asset.name, first_seen_at=asset.first_seen_at)


def _protect_next_picture(asset: Asset, content: Content) -> None:
    """A protected asset's next picture is protected too. The one that it replaces stays so."""
    its_cases = Work.objects.filter(asset=asset).values_list("case", flat=True)
    cases = set(its_cases) - set(its_cases.filter(digest=content.digest))
    Work.objects.bulk_create(Work.of(key, asset) for key in cases)
    CaseEvent.objects.bulk_create(CaseEvent(case_id=key, kind=CaseEvent.Kind.FILE_REPLACED) for key in cases)
    request_updates(cases)
