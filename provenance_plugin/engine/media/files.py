"""Files as bytes, before any is taken for a picture."""

import hashlib
from pathlib import Path
from typing import BinaryIO

from ..core.records import Digest


def digest_of(file: BinaryIO) -> Digest:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):  # `hashlib.file_digest` needs more than every storage's files offer
        digest.update(chunk)
    return digest.hexdigest()


def files_under(folder: Path) -> list[Path]:
    """Hidden files and folders are the system's or a tool's, not the collection's."""
    paths = (
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return sorted(path for path in paths if path.is_file())
