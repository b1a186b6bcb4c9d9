"""Reads XMP sidecars. They belong to a path, since the same bytes can lie beside different ones."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ftfy import guess_bytes

from ..core.errors import ProvenanceError, reason_for
from ..core.reasons import Reason
from ..core.records import Credit
from .metadata import credit_in, plain_text, xmp_properties
from .metadata_blocks import MetadataBlocks, ignoring_damage
from .sidecar_names import sidecars_among

_MOST_MIB = 16  # Masks and edit histories can take megabytes.
_DECLARATION = re.compile(r"<\?xml\s[^>]*\?>")  # It may name an encoding that the text no longer has.


class UnreadableSidecar(ProvenanceError):
    pass


def read_sidecar(file: BinaryIO, described: str) -> Credit:
    """Empty if it says that it is for another file of that name, as one beside a RAW and its JPEG does."""
    if len(data := file.read((_MOST_MIB << 20) + 1)) > _MOST_MIB << 20:
        raise UnreadableSidecar(Reason.SIDECAR_TOO_LARGE.format(limit=_MOST_MIB))
    xmp = None
    with ignoring_damage():
        xmp = xmp_properties(_DECLARATION.sub("", guess_bytes(data)[0], 1).encode())
    if xmp is None:
        raise UnreadableSidecar(Reason.DAMAGED_SIDECAR)
    extension = plain_text(xmp.get("SidecarForExtension")).lower()
    if extension and f".{extension}" != posixpath.splitext(described)[1].lower():
        return Credit()
    return credit_in(MetadataBlocks(), xmp, {})


@dataclass
class Sidecars:
    credits: dict[Path, Credit] = field(default_factory=dict)  # by the file that they describe
    paths: set[Path] = field(default_factory=set)  # their own. One that describes no file is not among them.
    skipped: dict[Path, str] = field(default_factory=dict)  # reasons


def sidecars_on_disk(files: Collection[Path]) -> Sidecars:
    found = Sidecars()
    for name, sidecars in sidecars_among([path.as_posix() for path in files]).items():
        credit = Credit()
        for path in map(Path, sidecars):
            found.paths.add(path)
            try:
                with path.open("rb") as file:
                    credit |= read_sidecar(file, name)
            except (OSError, UnreadableSidecar) as error:
                found.skipped[path] = reason_for(error)
        found.credits[Path(name)] = credit
    return found
