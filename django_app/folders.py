"""The folders that `make run PHOTOS=DIR` has been given. Every process of the site reads them from a file."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from django.utils.text import slugify

_FILE = "folders.json"
_VIEWERS = ["perm:library.view_picture", "perm:library.change_picture"]  # as for uploaded pictures


def folder_sources(data_dir: Path) -> dict[str, dict[str, Any]]:
    """The value of PROVENANCE["FOLDERS"]."""
    return {name: {"PATH": path, "VIEWERS": _VIEWERS} for name, path in _paths(data_dir).items()}


def add_folder(data_dir: Path, folder: Path) -> None:
    paths = _paths(data_dir)
    if not any(folder.is_relative_to(path) for path in paths.values()):
        name = f"{slugify(folder.name)[:60]}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"
        draft = data_dir / f"{_FILE}.new"
        draft.write_text(json.dumps(paths | {name: str(folder)}, indent=1))
        draft.replace(data_dir / _FILE)


def _paths(data_dir: Path) -> dict[str, str]:
    file = data_dir / _FILE
    return json.loads(file.read_text()) if file.exists() else {}
