"""Stores and deletes pictures. Call these inside `exclusively`."""

from collections.abc import Collection, Mapping
from itertools import count

from django.db.models import Min

from ..engine.core import records
from ..engine.core.records import Digest
from ..engine.core.versions import READER_VERSION
from ..models import Alias, Content, Descriptor, Match, Picture, Preview, StoredFeatures
from ..models.pictures import PictureQuerySet
from .library import DatabaseLibrary, ids_of

PICTURES_AT_ONCE = 200  # in one transaction: about 6 MB of previews


def store_files(pictures: Collection[records.Picture], library: DatabaseLibrary) -> dict[Digest, int]:
    """Gives the ids of the contents. A file that an earlier reader stored keeps its row and its place."""
    facts = {picture.digest: Content.facts_of(picture) for picture in pictures if not picture.is_part}
    if not facts:
        return {}
    covers = {picture.digest for picture in pictures if picture.is_cover}
    contents = Content.objects.bulk_create(
        [
            Content(
                digest=digest,
                version=library.version,
                reader=READER_VERSION,
                resume_at=0 if digest in covers else None,
                **fields,
            )
            for digest, fields in facts.items()
        ],
        update_conflicts=True,
        unique_fields=["digest"],
        update_fields=["reader", "resume_at", *next(iter(facts.values()))],
    )
    ids = {content.digest: content.pk for content in contents}
    Alias.objects.filter(content__in=ids.values()).delete()
    Alias.objects.bulk_create(
        Alias(content_id=ids[picture.digest], name=name)
        for picture in pictures
        if not picture.is_part
        for name in picture.file.declaration.ids
    )
    store_pictures(pictures, ids, library)
    return ids


def store_pictures(
    pictures: Collection[records.Picture], content_ids: Mapping[Digest, int], library: DatabaseLibrary
) -> None:
    """What was computed from a picture that is stored already stays, if its preview is the same."""
    distinct = {picture.digest: picture for picture in pictures}
    stored = ids_of(distinct)
    part_ids = count(min(0, Picture.objects.aggregate(lowest=Min("pk", default=0))["lowest"]) - 1, -1)
    by_id = {
        stored.get(digest) or (next(part_ids) if picture.is_part else content_ids[digest]): picture
        for digest, picture in distinct.items()
    }
    Picture.objects.bulk_create(
        [Picture.of(p, key, content_ids[p.file.digest], READER_VERSION) for key, p in by_id.items()],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["width", "height", "is_cover", "reader"],
    )
    unchanged = _outdate({key: by_id[key] for key in stored.values()}) if stored else set()
    Preview.objects.bulk_create(
        Preview(picture_id=key, jpeg=picture.preview)
        for key, picture in by_id.items()
        if key not in unchanged
    )
    Descriptor.objects.bulk_create(
        [
            Descriptor(picture_id=key, generation_id=library.generation, vector=picture.descriptor)
            for key, picture in by_id.items()
            if not picture.is_cover
        ],
        ignore_conflicts=True,
    )


def _outdate(pictures: Mapping[int, records.Picture]) -> set[int]:
    """Deletes what a new reading of these pictures replaces, and gives the ids of those that are the same."""
    previews = Preview.objects.filter(pk__in=pictures).values_list("pk", "jpeg")
    unchanged = {
        key for key, jpeg in previews if bytes(jpeg) == pictures[key].preview and not pictures[key].is_cover
    }
    for model in (Preview, Descriptor, StoredFeatures):
        model.objects.filter(picture__in=pictures.keys() - unchanged).only("pk").delete()
    Match.objects.of_pictures(list(pictures)).update(version=Match.STALE)
    return unchanged


def delete_some(pictures: PictureQuerySet) -> bool:
    """As many as fit in one transaction. False if there were none."""
    ids = list(pictures.values_list("pk", flat=True)[:PICTURES_AT_ONCE])
    Picture.objects.filter(pk__in=ids).only("pk").delete()
    return bool(ids)
