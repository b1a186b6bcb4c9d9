"""Runs the stages over a folder, with no database."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from .core.errors import FileChanged, reason_for
from .core.library import Opener, Pair, PictureFile
from .core.records import Digest, Picture, Placement, Verdict
from .media.files import list_folder
from .media.sidecars import sidecars_on_disk
from .result import Analysis
from .retrieval.index import DescriptorIndex
from .retrieval.keypoint_index import RecentKeypoints
from .runtime.memory import release_freed_memory
from .runtime.spill import SpillStore
from .stages import Engine


class FolderLibrary:
    def __init__(self, engine: Engine) -> None:
        self.held: dict[Digest, PictureFile] = {}  # with previews only where a rebuild needs them
        self.found: dict[Pair, Verdict] = {}
        self._features, self._previews = SpillStore(), SpillStore()
        self._engine = engine
        self._index = DescriptorIndex(engine.device)
        self._digests: list[Digest] = []
        self._keypoints = RecentKeypoints()
        self._with_postings: list[Digest] = []

    def read(self, files: Mapping[str, Opener]) -> tuple[dict[str, Digest], dict[str, str]]:
        """Add files by name. Gives the digests of those that were read, and reasons for the others."""
        outcomes, new = self._engine.describe(
            list(files.values()), known=lambda digests: digests & self.held.keys()
        )
        reopen = {
            digest: partial(_reopen, opener, digest)
            for digest, opener in zip(outcomes, files.values(), strict=True)
            if not isinstance(digest, Exception)
        }
        self._add([PictureFile(picture, reopen[picture.file.digest]) for picture in new])
        for cover in (picture.digest for picture in new if picture.is_cover):
            try:
                for batch in self._engine.describe_parts(self.held[cover]):
                    self._add([PictureFile(part, reopen[cover]) for part in batch.pictures])
            except Exception as error:  # decoders raise all sorts, and the other files must go on
                self._drop(cover)
                outcomes = [error if outcome == cover else outcome for outcome in outcomes]
        by_name = list(zip(files, outcomes, strict=True))
        return (
            {name: outcome for name, outcome in by_name if not isinstance(outcome, Exception)},
            {name: reason_for(outcome) for name, outcome in by_name if isinstance(outcome, Exception)},
        )

    def _add(self, files: Sequence[PictureFile]) -> None:
        for file in files:
            self._previews[file.picture.digest] = file.picture.preview
            self.held[file.picture.digest] = replace(file, picture=replace(file.picture, preview=b""))
        indexed = [file.picture for file in files if not file.picture.is_cover]
        ids = range(len(self._digests), len(self._digests) + len(indexed))
        self._index.add(ids, [picture.descriptor for picture in indexed])
        self._digests += [picture.digest for picture in indexed]

    def match(self, pictures: Sequence[Picture]) -> None:
        while True:
            with self._dropping_changed_file():
                files = self.fetch([picture.digest for picture in pictures])
                self._keep(self._engine.match([file.picture for file in files.values()], self))
                return

    def place(self) -> dict[Digest, Placement]:
        while True:
            pictures, verdicts = [held.picture for held in self.held.values()], list(self.found.values())
            placements = self._engine.rebuild(pictures, verdicts)
            with self._dropping_changed_file():
                if not (further := self._engine.follow_up(pictures, verdicts, placements, self)):
                    return placements
                self._keep(further)

    def _keep(self, verdicts: Sequence[Verdict]) -> None:
        self.found |= {(verdict.a, verdict.b): verdict for verdict in verdicts}
        related = {end for verdict in verdicts if verdict.related for end in (verdict.a, verdict.b)}
        # Only those of whole files, as a long file's parts are too many to keep in memory.
        self.held |= self.fetch({self.held[digest].picture.file.digest for digest in related})

    @contextmanager
    def _dropping_changed_file(self) -> Iterator[None]:
        try:
            yield
        except FileChanged as change:
            self._drop(change.digest)

    def _drop(self, digest: Digest) -> None:
        """A file, with its parts and their verdicts."""
        gone = {key for key, file in self.held.items() if file.picture.file.digest == digest}
        self.held = {key: file for key, file in self.held.items() if key not in gone}
        self.found = {pair: verdict for pair, verdict in self.found.items() if gone.isdisjoint(pair)}

    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        def lookup(ids: Collection[int]) -> dict[int, tuple[Digest, bytes]]:
            digests = {key: self._digests[key] for key in ids if self._digests[key] in self.held}
            return {key: (digest, self.held[digest].picture.descriptor) for key, digest in digests.items()}

        return self._index.search([picture.descriptor for picture in pictures], lookup)

    def votes(self, postings: Sequence[bytes]) -> list[dict[Digest, int]]:
        found = self._keypoints.votes(postings, self._engine.threads)
        return [{self._with_postings[key]: count for key, count in votes.items()} for votes in found]

    def store_postings(self, postings: Mapping[Digest, bytes]) -> None:
        for digest in sorted(postings.keys() & self.held.keys()):
            self._keypoints.add(len(self._with_postings), postings[digest])
            self._with_postings.append(digest)

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, PictureFile]:
        return {digest: self._with_preview(self.held[digest]) for digest in digests if digest in self.held}

    def _with_preview(self, file: PictureFile) -> PictureFile:
        preview = self._previews[file.picture.digest]
        return replace(file, picture=replace(file.picture, preview=preview))

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        return self.found

    def features(self, digests: Collection[Digest]) -> Mapping[Digest, bytes]:
        return {digest: self._features[digest] for digest in digests if digest in self._features}

    def store_features(self, features: Mapping[Digest, bytes]) -> None:
        for digest, packed in features.items():
            self._features[digest] = packed


def analyze_folder(
    folder: Path, engine: Engine, progress: bool = False
) -> tuple[Analysis, dict[Digest, Picture]]:
    return analyze_into(FolderLibrary(engine), folder, progress)


def analyze_into(
    library: FolderLibrary, folder: Path, progress: bool = False
) -> tuple[Analysis, dict[Digest, Picture]]:
    """The library must be empty. Of the pictures, only those with relatives or duplicates have previews."""
    digests: dict[str, Digest] = {}
    listing = list_folder(folder)
    sidecars = sidecars_on_disk(listing.files)
    skipped = {
        path.relative_to(folder).as_posix(): why for path, why in (listing.skipped | sidecars.skipped).items()
    }
    for paths in _in_batches(
        [path for path in listing.files if path not in sidecars.paths], 128, "Reading", progress
    ):
        read, unread = library.read({path.relative_to(folder).as_posix(): opener_for(path) for path in paths})
        digests |= read
        skipped |= unread

    for batch in _in_batches([held.picture for held in library.held.values()], 256, "Comparing", progress):
        library.match(batch)
    placements = library.place()
    skipped |= {
        name: reason_for(FileChanged(digest))
        for name, digest in digests.items()
        if digest not in library.held
    }
    digests = {name: digest for name, digest in digests.items() if name not in skipped}
    repeated = library.fetch([digest for digest, count in Counter(digests.values()).items() if count > 1])
    pictures = {
        digest: held.picture for digest, held in {**library.held, **repeated}.items() if digest in placements
    }
    declarations = {digest: picture.file.declaration for digest, picture in pictures.items()}
    credits = {path.relative_to(folder).as_posix(): credit for path, credit in sidecars.credits.items()}
    return Analysis(
        digests, placements, list(library.found.values()), skipped, declarations, pictures, credits
    ), pictures


def opener_for(path: Path) -> Opener:
    return lambda: path.open("rb")


def _reopen(opener: Opener, digest: Digest) -> BinaryIO:
    try:
        return opener()
    except OSError as error:
        raise FileChanged(digest) from error


def _in_batches[T](items: Sequence[T], size: int, title: str, progress: bool) -> Iterator[Sequence[T]]:
    with tqdm(desc=title, total=len(items), unit="", disable=not progress) as bar:
        for start in range(0, len(items), size):
            yield items[start : start + size]
            release_freed_memory()  # What a batch keeps pins the heap above all that it has freed.
            bar.update(min(size, len(items) - start))
