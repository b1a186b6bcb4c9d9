"""Files as bytes, before any is taken for a picture."""

import hashlib
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ..core.errors import reason_for
from ..core.records import Digest

# The thumbnails, bins and snapshots of Synology, QNAP, Windows and macOS. Hidden folders are the rest.
SYSTEM_FOLDERS = {
    "@eaDir",
    "#recycle",
    "#snapshot",
    "@Recycle",
    "@Recently-Snapshot",
    "$RECYCLE.BIN",
    "System Volume Information",
    "__MACOSX",
}


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # reasons, for all else that is not the system's


def digest_of(file: BinaryIO) -> Digest:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):  # `hashlib.file_digest` needs more than every storage's files offer
        digest.update(chunk)
    return digest.hexdigest()


def files_under(folder: Path) -> list[Path]:
    return list_folder(folder).files


def list_folder(folder: Path) -> Listing:
    """With its subfolders. Raises `OSError` if `folder` itself cannot be read."""
    listing, waiting = Listing(), _entries(folder)
    if waiting:
        waiting[0].lstat()  # fails if the folder can be listed but not entered
    while waiting:
        path = waiting.pop()
        try:
            mode = path.stat().st_mode
            if stat.S_ISREG(mode):
                listing.files.append(path)
            elif not stat.S_ISDIR(mode):
                listing.skipped[path] = "not a file: it is a device, pipe or socket"
            elif path.is_symlink():  # it may lead anywhere, or in a circle
                listing.skipped[path] = "not followed: it is a link to a folder"
            else:
                waiting += _entries(path)
        except OSError as error:
            listing.skipped[path] = reason_for(error)
    listing.files.sort()
    return listing


def _entries(folder: Path) -> list[Path]:
    return [
        path for path in folder.iterdir() if not (path.name.startswith(".") or path.name in SYSTEM_FOLDERS)
    ]
