"""Turns any file's name into one that the storage accepts."""

import re
from pathlib import PurePath

from django.db.models import Model
from django.utils import timezone

# File systems take 255 bytes, and the storage adds 8 to a name that is taken.
_STEM_BYTES = 160
_SUFFIX_BYTES = 20


def stored_path(picture: Model, name: str) -> str:
    """The title keeps the name as it was."""
    path = PurePath(name)
    stem, suffix = _plain(path.stem, _STEM_BYTES) or "file", _plain(path.suffix, _SUFFIX_BYTES)
    return f"pictures/{timezone.now():%Y/%m}/{stem}{'.' if suffix else ''}{suffix}"


def _plain(text: str, most_bytes: int) -> str:
    kept = re.sub(r"[^-\w.]", "", text.strip().replace(" ", "_"))
    return kept.encode()[:most_bytes].decode(errors="ignore").strip(".")
