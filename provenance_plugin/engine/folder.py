"""Runs the stages over a folder, keeping everything in memory."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from .errors import reason_for
from .index import DescriptorIndex
from .library import Held, Opener, Pair
from .records import Digest, Picture, Verdict
from .result import Analysis
from .stages import Engine

T = TypeVar("T")


class FolderLibrary:
    def __init__(self, engine: Engine) -> None:
        self.held: dict[Digest, Held] = {}
        self.found: dict[Pair, Verdict] = {}
        self._engine = engine
        self._index = DescriptorIndex()
        self._digests: list[Digest] = []

    def read(self, files: Mapping[str, Opener]) -> tuple[dict[str, Digest], dict[str, str]]:
        """Add files by name. Gives the digests of those that were read, and reasons for the others."""
        outcomes, new = self._engine.describe(
            list(files.values()), known=lambda digests: digests & self.held.keys()
        )
        opener_of = dict(zip(outcomes, files.values(), strict=True))
        for picture in new:
            self.held[picture.digest] = Held(picture, opener_of[picture.digest])
            self._index.add([len(self._digests)], [picture.descriptor])
            self._digests.append(picture.digest)
        by_name = list(zip(files, outcomes, strict=True))
        return (
            {name: outcome for name, outcome in by_name if not isinstance(outcome, Exception)},
            {name: reason_for(outcome) for name, outcome in by_name if isinstance(outcome, Exception)},
        )

    def neighbours(self, pictures: Sequence[Picture]) -> list[dict[Digest, float]]:
        rows = self._index.search([picture.descriptor for picture in pictures])
        return [{self._digests[key]: similarity for key, similarity in row.items()} for row in rows]

    def fetch(self, digests: Collection[Digest]) -> Mapping[Digest, Held]:
        return self.held

    def verdicts(self, pairs: Collection[Pair]) -> Mapping[Pair, Verdict]:
        return self.found


def files_under(folder: Path) -> list[Path]:
    """Hidden files and folders are the system's or a tool's, not the collection's."""
    paths = (
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return sorted(path for path in paths if path.is_file())


def analyze_folder(
    folder: Path, engine: Engine, progress: bool = False
) -> tuple[Analysis, dict[Digest, Picture]]:
    library = FolderLibrary(engine)
    digests: dict[str, Digest] = {}
    skipped: dict[str, str] = {}
    for paths in _in_batches(files_under(folder), 96, "Reading", progress):
        read, unread = library.read({path.relative_to(folder).as_posix(): opener_for(path) for path in paths})
        digests |= read
        skipped |= unread

    pictures = {digest: held.picture for digest, held in library.held.items()}
    for batch in _in_batches(list(pictures.values()), 32, "Comparing", progress):
        library.found |= {(verdict.a, verdict.b): verdict for verdict in engine.match(batch, library)}
    verdicts = list(library.found.values())
    return Analysis(digests, engine.rebuild(list(pictures.values()), verdicts), verdicts, skipped), pictures


def opener_for(path: Path) -> Opener:
    return lambda: path.open("rb")


def _in_batches(items: Sequence[T], size: int, title: str, progress: bool) -> Iterator[Sequence[T]]:
    with tqdm(desc=title, total=len(items), unit="file", disable=not progress) as bar:
        for start in range(0, len(items), size):
            yield items[start : start + size]
            bar.update(min(size, len(items) - start))
