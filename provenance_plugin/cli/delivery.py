"""`provenance analyze NEW --against LIBRARY`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..engine.core.errors import FileChanged, reason_for
from ..engine.core.records import Digest
from ..engine.core.worklists import Holding
from ..engine.core.worklists.delivery import Status, check_delivery
from ..engine.folder import FolderLibrary, opener_for
from ..engine.media.files import list_folder
from ..engine.media.sidecar_names import sidecars_among

_BATCH = 128


def check_folders(
    new: Path, held: Path, protected: Path | None, library: FolderLibrary, progress: bool
) -> dict[str, Any]:
    """The JSON form, as docs/json.md describes it."""
    folders = {"new": new, "library": held} | ({"protected": protected} if protected else {})
    names, skipped = _list({role: folder.resolve() for role, folder in folders.items()})
    digests: dict[Path, Digest] = {}
    files = [path for path in names if path not in skipped]
    with tqdm(desc="Reading", total=len(files), unit="", disable=not progress) as bar:
        for start in range(0, len(files), _BATCH):
            read, unread = library.read(
                {str(path): opener_for(path) for path in files[start : start + _BATCH]}
            )
            digests |= {Path(name): digest for name, digest in read.items()}
            skipped |= {Path(name): reason for name, reason in unread.items()}
            bar.update(len(read) + len(unread))
    _match_relatives(
        library, {digest for path, digest in digests.items() if names[path][0] == "new"}, progress
    )
    placements = library.place()

    holdings: dict[str, list[Holding]] = {"new": [], "library": [], "protected": []}
    paths = list(digests)
    for key, (path, digest) in enumerate(digests.items()):
        if digest in library.held:
            picture = library.held[digest].picture
            holdings[names[path][0]].append(Holding(key, picture.file, picture.size, path))
        else:
            skipped[path] = reason_for(FileChanged(digest))
    findings = check_delivery(holdings["new"], holdings["library"], holdings["protected"], placements)
    return {
        "images": [
            finding.as_row(
                names[paths[finding.holding.key]][1],
                names[paths[finding.match.key]][1] if finding.match else None,
            )
            for finding in sorted(findings, key=lambda finding: finding.holding.key)
        ],
        "skipped": [
            {"path": names[path][1], "folder": names[path][0], "reason": reason}
            for path, reason in sorted(skipped.items())
        ],
    }


def summary_of(images: Sequence[Mapping[str, Any]], skipped: int) -> str:
    counts = Counter(image["status"] for image in images)
    protected = (
        f"Copies of a protected work: {counts[Status.PROTECTED]}. " if counts[Status.PROTECTED] else ""
    )
    return (
        f"New: {counts[Status.NEW]}. Already held: {counts[Status.HELD]}. "
        f"Better than ours: {counts[Status.BETTER]}. {protected}Skipped: {skipped}."
    )


def _list(folders: Mapping[str, Path]) -> tuple[dict[Path, tuple[str, str]], dict[Path, str]]:
    """Each path's role and name, and why some cannot be read.

    Where one folder is inside another, its files are its own, or a delivery would be found to be held.
    """
    names: dict[Path, tuple[str, str]] = {}
    skipped: dict[Path, str] = {}
    for role, folder in sorted(folders.items(), key=lambda item: len(item[1].parts)):
        listing = list_folder(folder)
        sidecars = {*chain(*sidecars_among([path.as_posix() for path in listing.files]).values())}
        files = (path for path in listing.files if path.as_posix() not in sidecars)
        names |= {path: (role, path.relative_to(folder).as_posix()) for path in (*files, *listing.skipped)}
        skipped |= listing.skipped
    return names, skipped


def _match_relatives(library: FolderLibrary, delivered: set[Digest], progress: bool) -> None:
    """The delivered files, their relatives, and so on. The rest is not compared with itself."""
    done: set[Digest] = set()
    waiting = delivered
    with tqdm(desc="Comparing", unit="", disable=not progress) as bar:
        while pictures := [
            file.picture for file in library.held.values() if file.picture.file.digest in waiting
        ]:
            for start in range(0, len(pictures), _BATCH):
                library.match(batch := pictures[start : start + _BATCH])
                bar.update(len(batch))
            done |= waiting
            related = {side for pair, verdict in library.found.items() if verdict.related for side in pair}
            waiting = {library.held[side].picture.file.digest for side in related} - done
