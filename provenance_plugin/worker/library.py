"""The database and the host's storage, as the engine's `Library`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import BinaryIO

from django.db.models import QuerySet

from ..engine.core import records
from ..engine.core.errors import FileChanged
from ..engine.core.library import Opener, Pair, PictureFile, pair_of
from ..engine.core.records import Digest, Verdict
from ..engine.retrieval.index import DescriptorIndex
from ..engine.stages import Engine
from ..models import (
    Asset,
    Content,
    Descriptor,
    Generation,
    Match,
    Picture,
    Preview,
    StoredFeatures,
    exclusively,
)
from ..models.chunks import CHUNK
from ..models.library import AssetQuerySet
from ..models.retention import is_held
from ..sources import Located, locate, sources
from .index import StoredIndex
from .keypoint_index import StoredKeypointIndex


class DatabaseLibrary:
    """A `read_only` one never writes, so it can answer while the host holds SQLite's write lock."""

    def __init__(self, generation: str, engine: Engine, *, read_only: bool = False) -> None:
        self.generation, self.version = generation, engine.version
        self._features_version = engine.stages.extractor.version
        self._read_only = read_only
        self._index = StoredIndex(generation, engine.device, read_only=read_only)
        self._keypoints = StoredKeypointIndex(engine.stages.retriever.version, engine.threads)
        # Both are about the latest call of `despite_lost_files`.
        self._lost: set[int] = set()  # contents whose file turned out to be missing or replaced
        self.previews_only: set[Digest] = set()  # pictures that the engine was given without their file

    def is_serving(self) -> bool:
        return Generation.objects.filter(pk=self.generation, serving=True).exists()

    def catch_up(self) -> DescriptorIndex:
        self._keypoints.catch_up()
        return self._index.catch_up()

    def neighbours(self, pictures: Sequence[records.Picture]) -> list[dict[Digest, float]]:
        return self._index.catch_up().search([picture.descriptor for picture in pictures], _look_up)

    def votes(self, postings: Sequence[bytes]) -> list[dict[Digest, int]]:
        return self._keypoints.votes(postings) if postings else []

    def store_postings(self, postings: Mapping[Digest, bytes]) -> None:
        if postings and not self._read_only:
            self._keypoints.store(postings)

    def pictures(self, rows: QuerySet[Picture], *, bare_parts: bool = False) -> dict[int, records.Picture]:
        """By id. `bare_parts` spares the memory of the parts' previews and descriptors.

        Leaves out any that has lost its preview or descriptor, which `provenance_check` repairs.
        """
        found = rows.in_bulk()
        contents = Content.objects.filter(pk__in={row.content_id for row in found.values()})
        files = {content.pk: content.file_info() for content in contents.defer("lineage")}
        full = {key for key in found if key > 0 or not bare_parts}
        previews = dict(Preview.objects.filter(pk__in=full).values_list("pk", "jpeg"))
        # Asked for by picture alone, or a planner may walk the whole generation.
        vectors = Descriptor.objects.filter(picture__in=full).values_list("picture", "generation", "vector")
        descriptors = {key: vector for key, made_by, vector in vectors if made_by == self.generation}
        return {
            key: row.record(
                files[row.content_id], bytes(previews.get(key, b"")), bytes(descriptors.get(key, b""))
            )
            for key, row in found.items()
            if row.content_id in files
            if key not in full or (key in previews and (row.is_cover or key in descriptors))
        }

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, PictureFile]:
        rows = Picture.objects.filter(digest__in=digests)
        contents = Content.objects.filter(is_held(), pk__in=list(rows.values_list("content", flat=True)))
        ids = dict(contents.values_list("digest", "pk"))
        openers = self._openers({key: digest for digest, key in ids.items()})
        fetched = {
            picture.digest: PictureFile(picture, openers.get(ids[picture.file.digest]))
            for picture in self.pictures(rows).values()
            if picture.file.digest in ids
        }
        self.previews_only |= {digest for digest, file in fetched.items() if file.open is None}
        return fetched

    def despite_lost_files[T](self, work: Callable[[], T]) -> T:
        """A file can go or change with no signal. The work then starts again, with that file's preview."""
        self._lost, self.previews_only = set(), set()
        changed = set()
        while True:
            try:
                result = work()
                break
            except FileChanged as change:
                if change.digest in changed:  # It is none of the library's, but a query's own file.
                    raise
                changed.add(change.digest)
                self._lost.update(
                    Picture.objects.filter(digest=change.digest).values_list("content", flat=True)
                )
        if self._lost and not self._read_only:
            with exclusively():
                holders_of(self._lost).read_again(urgent=True)
                # One of its twins may be there, and stand in for it.
                twins = Asset.objects.filter(content__in=self._lost, state=Asset.State.READ)
                Asset.objects.filter(pk__in=list(twins.values_list("pk", flat=True)[:CHUNK])).recheck(
                    urgent=True
                )
        return result

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        ids = ids_of({digest for pair in pairs for digest in pair})
        digests = {key: digest for digest, key in ids.items()}
        matches = Match.objects.filter(a__in=digests, version=self.version)
        ends = {
            key: pair_of(digests[a], digests[b])
            for key, a, b in matches.values_list("pk", "a", "b")
            if b in digests
        }
        wanted = Match.objects.filter(pk__in=[key for key, pair in ends.items() if pair in pairs])
        return {ends[match.pk]: match.verdict(digests[match.a_id], digests[match.b_id]) for match in wanted}

    def features(self, digests: Collection[Digest]) -> Mapping[Digest, bytes]:
        rows = StoredFeatures.objects.filter(picture__digest__in=digests, version=self._features_version)
        return {digest: bytes(packed) for digest, packed in rows.values_list("picture__digest", "packed")}

    def store_features(self, features: Mapping[Digest, bytes]) -> None:
        if self._read_only:
            return
        with exclusively():
            StoredFeatures.objects.bulk_create(
                [
                    StoredFeatures(picture_id=key, version=self._features_version, packed=features[digest])
                    for digest, key in ids_of(features).items()
                ],
                update_conflicts=True,
                unique_fields=["picture"],
                update_fields=["version", "packed"],
            )

    def _openers(self, digests: Mapping[int, Digest]) -> dict[int, Opener]:
        """By content id."""
        holders = list(holders_of(digests.keys() - self._lost))
        files = locate(holders)
        openers: dict[int, Opener] = {}
        for asset in holders:
            assert asset.content_id
            file = files.get(asset.pk)
            # One lost file may mean an outage. Looking first then spares a new start for each of the others.
            if file is None or (self._lost and not file.exists()):
                self._lost.add(asset.content_id)
            else:
                openers[asset.content_id] = partial(_open, file, digests[asset.content_id])
        return openers


def holders_of(content_ids: Collection[int]) -> AssetQuerySet:
    return Asset.objects.filter(source__in=sources()).first_holders(content_ids)


def ids_of(digests: Collection[Digest]) -> dict[Digest, int]:
    """The ids of pictures. For a file's digest, that is also the id of its content."""
    return dict(Picture.objects.filter(digest__in=digests).values_list("digest", "pk"))


def is_lost(error: object) -> bool:
    """Whether the storage answered that it cannot give the file, as against not answering."""
    return isinstance(error, OSError) and not isinstance(error, ConnectionError | TimeoutError)


def _open(file: Located, digest: Digest) -> BinaryIO:
    try:
        return file.open()
    except OSError as error:
        if is_lost(error):
            raise FileChanged(digest) from error
        raise


def _look_up(descriptor_ids: Collection[int]) -> dict[int, tuple[Digest, bytes]]:
    rows = Descriptor.objects.filter(pk__in=descriptor_ids).values_list("pk", "picture__digest", "vector")
    return {key: (digest, bytes(vector)) for key, digest, vector in rows}
