"""A folder's library and its engine, which look in the cache before they work."""

import hashlib
import os
import time
from collections.abc import Callable, Collection, Generator, Hashable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from itertools import chain
from pathlib import Path

from ..core.library import Candidates, Opener, Pair, PictureCache, PictureFile
from ..core.records import DeviceChoice, Digest, MethodName, PartBatch, Picture, Verdict
from ..folder import FolderLibrary
from ..networks.weights import Weights
from ..stages import Engine
from .store import Store

# A file can change again within one tick of its clock, which on FAT is two seconds, and keep its times.
_SETTLED_NS = 2_000_000_000
_PACKAGES = "av c2pa-python ftfy numpy opencv-python-headless pillow pillow-heif pillow-jxl-plugin pypdfium2 "
_PACKAGES += "pywavelets rawpy scipy torch"


class CachedLibrary(FolderLibrary):
    def __init__(
        self,
        cache: Path,
        weights: Weights,
        method: MethodName = MethodName.DEFAULT,
        device: DeviceChoice = DeviceChoice.AUTO,
    ) -> None:
        engine = _CachedEngine(cache, weights, method, device)
        super().__init__(engine)
        self.store = engine.store

    def features(self, digests: Collection[Digest]) -> Mapping[Digest, bytes]:
        super().store_features(self.store.get("features", (d for d in digests if d not in self._features)))
        return super().features(digests)

    def store_features(self, features: Mapping[Digest, bytes]) -> None:
        super().store_features(features)
        self.store.put("features", features)

    def _drop(self, digest: Digest) -> None:
        """Its times may not show that it has changed, so the next run must read it again."""
        super()._drop(digest)
        self.store.put("pictures", {digest: ()})


class _CachedEngine(Engine):
    def __init__(self, cache: Path, weights: Weights, method: MethodName, device: DeviceChoice) -> None:
        super().__init__(weights, method, device=device)
        self.store = Store(cache, f"{_version(weights)} {self.device}")

    def describe(
        self, files: Sequence[Opener], known: Callable[[set[Digest]], Collection[Digest]]
    ) -> tuple[list[Digest | Exception], list[Picture]]:
        """A refusal is never kept, as a failing disk or a missing extra may be its cause."""
        cached: dict[Digest, Sequence[Picture]] = {}

        def known_or_cached(digests: set[Digest]) -> set[Digest]:
            held = set(known(digests))
            stored = self.store.get("pictures", digests - held - cached.keys())
            cached.update((digest, pictures) for digest, pictures in stored.items() if pictures)
            return held | (digests & cached.keys())

        stamps = list(self.threads.map(_stamp, files))
        digests = self.store.get("digest", filter(None, stamps))
        usable = known_or_cached(set(digests.values()))
        unread = [at for at, stamp in enumerate(stamps) if not stamp or digests.get(stamp) not in usable]
        outcomes, new = super().describe([files[at] for at in unread], known_or_cached)
        read = dict(zip(unread, outcomes, strict=True))

        by_file: dict[Digest, list[Picture]] = {}
        for picture in new:
            by_file.setdefault(picture.file.digest, []).append(picture)
        self.store.put("pictures", by_file)
        steady = (
            at for at in read if isinstance(read[at], str) and stamps[at] and stamps[at] == _stamp(files[at])
        )
        self.store.put("digest", {stamps[at]: read[at] for at in steady})
        # In the order that they would have without a cache, since that decides what is compared together.
        pictures = sorted(chain(new, *cached.values()), key=lambda one: (not one.is_cover, one.file.digest))
        return [read[at] if at in read else digests[stamp or ()] for at, stamp in enumerate(stamps)], pictures

    def describe_parts(self, cover: PictureFile, start: float = 0) -> Generator[PartBatch]:
        file = cover.picture.digest, start
        for ends in self.store.get("batches", [file]).values():
            stored = self.store.get("parts", ((file, number) for number in range(len(ends))))
            if len(stored) == len(ends):
                yield from map(PartBatch, map(list, stored.values()), ends, strict=True)
                return
        ends = []
        for batch in super().describe_parts(cover, start):
            self.store.put("parts", {(file, len(ends)): batch.pictures})
            ends.append(batch.resume_at)
            yield batch
        self.store.put("batches", {file: ends})

    def _judge(self, candidates: Candidates, files: PictureCache) -> dict[Pair, Verdict | None]:
        """A pair is tried harder when it is the nearest, so the way in which it came up is in its key."""
        keys = {
            pair: (pair, *candidates[pair]._replace(similarity=round(candidates[pair].similarity, 4)))
            for pair in files.among(candidates)
        }
        stored = self.store.get("verdict", keys.values())
        lacking = {pair: candidates[pair] for pair, key in keys.items() if key not in stored}
        new = super()._judge(lacking, files) if lacking else {}
        self.store.put("verdict", {keys[pair]: verdict for pair, verdict in new.items()})
        return {pair: stored[key] for pair, key in keys.items() if key in stored} | new


def _stamp(open_file: Opener) -> tuple[Hashable, ...] | None:
    """Changes whenever the file does. None if that cannot be relied on."""
    with suppress(OSError), open_file() as file:
        stat = os.fstat(file.fileno())
        if abs(time.time_ns() - stat.st_ctime_ns) > _SETTLED_NS:
            return os.path.realpath(file.name), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return None


def _version(weights: Weights) -> str:
    """Of all that a kept value depends on. None depends on the lineage method, so methods share a cache."""
    digest = hashlib.sha256(weights.version(MethodName.ORIENTED_KRUSKAL).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    for name in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{name} {metadata.version(name)}".encode())
    return digest.hexdigest()
