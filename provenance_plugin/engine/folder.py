"""Runs the stages over a folder, keeping everything in memory."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from tqdm import tqdm

from .errors import reason_for
from .index import DescriptorIndex
from .library import Held, Pair
from .records import Digest, Picture, Verdict
from .result import Analysis
from .stages import Engine

T = TypeVar("T")


class FolderLibrary:
    def __init__(self) -> None:
        self.held: dict[Digest, Held] = {}
        self.found: dict[Pair, Verdict] = {}
        self._index = DescriptorIndex()
        self._digests: list[Digest] = []

    def add(self, held: Held) -> None:
        self.held[held.picture.digest] = held
        self._index.add([len(self._digests)], [held.picture.descriptor])
        self._digests.append(held.picture.digest)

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
    library = FolderLibrary()
    digests, skipped = {}, {}
    for paths in _in_batches(files_under(folder), 96, "Reading", progress):
        openers = [partial(_open, path) for path in paths]
        outcomes, new = engine.describe(openers, known=lambda digests: digests & library.held.keys())
        for path, outcome in zip(paths, outcomes, strict=True):
            name = path.relative_to(folder).as_posix()
            if isinstance(outcome, Exception):
                skipped[name] = reason_for(outcome)
            else:
                digests[name] = outcome
        opener_of = dict(zip(outcomes, openers, strict=True))
        for picture in new:
            library.add(Held(picture, opener_of[picture.digest]))

    pictures = {digest: held.picture for digest, held in library.held.items()}
    for batch in _in_batches(list(pictures.values()), 32, "Comparing", progress):
        library.found |= {(verdict.a, verdict.b): verdict for verdict in engine.match(batch, library)}
    verdicts = list(library.found.values())
    return Analysis(digests, engine.rebuild(list(pictures.values()), verdicts), verdicts, skipped), pictures


def _open(path: Path) -> BinaryIO:
    return path.open("rb")


def _in_batches(items: Sequence[T], size: int, title: str, progress: bool) -> Iterator[Sequence[T]]:
    with tqdm(desc=title, total=len(items), unit="file", disable=not progress) as bar:
        for start in range(0, len(items), size):
            yield items[start : start + size]
            bar.update(min(size, len(items) - start))
