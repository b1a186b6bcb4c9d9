"""A folder, or a prefix in a storage, whose files are read where they lie."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import DEFAULT_STORAGE_ALIAS
from django.core.files.storage import FileSystemStorage, Storage, default_storage, storages

from ..engine.media.files import SYSTEM_FOLDERS
from ..engine.media.sidecar_names import sidecars_among
from .entries import EntrySource

_COMPANIONS = (".xmp", "thumbs.db", "desktop.ini")  # They describe other files, and are no assets.


@dataclass(frozen=True)
class Directory:
    """Its name, and those of its files, are names in the storage."""

    name: str
    files: list[str] = field(default_factory=list)
    mount_point: str = ""
    error: Exception | None = None
    sidecars: dict[str, list[str]] = field(default_factory=dict)  # by the file that they describe


class FolderSource(EntrySource):
    setting, kind = "FOLDERS", "folder"

    def walk(self, left_out: Collection[str]) -> Iterator[Directory]:
        """Holds one directory's names at a time, and does not enter the directories that are `left_out`."""
        storage, waiting = self.storage, [self.prefix]
        while waiting:
            name = waiting.pop()
            try:
                if isinstance(storage, FileSystemStorage):
                    folders, files = _list_on_disk(Path(storage.path(self.prefix)), Path(storage.path(name)))
                    mount_point = _mount_point(Path(storage.path(name)))
                else:
                    (folders, files), mount_point = _list_in_storage(storage, name), ""
            except Exception as error:  # Storages raise all sorts.
                yield Directory(name, error=error)
                continue
            children = (posixpath.join(name, folder) for folder in sorted(folders, reverse=True))
            waiting += [child for child in children if self.covers(child, left_out)]
            by_directory: dict[str, list[str]] = defaultdict(list, {name: []})
            listed = [posixpath.join(name, file) for file in sorted(files)]
            for path in listed:
                if self.covers(path, left_out) and not path.lower().endswith(_COMPANIONS):
                    by_directory[posixpath.dirname(path)].append(path)
            sidecars = sidecars_among(listed)
            yield from (
                Directory(key, paths, mount_point, sidecars=sidecars) for key, paths in by_directory.items()
            )

    def covers(self, name: str, left_out: Collection[str]) -> bool:
        return (
            is_under(name, self.prefix)
            and not any(is_under(name, folder) for folder in left_out)
            and not any(map(_is_hidden, name.removeprefix(self.prefix).split("/")))
        )


def is_under(name: str, folder: str) -> bool:
    return not folder or f"{name}/".startswith(f"{folder}/")


def root_of(storage: Storage, prefix: str = "") -> tuple[Storage | None, str]:
    """In a form that can be compared. All storages on disk count as one, which is None."""
    if isinstance(storage, FileSystemStorage):
        return None, Path(storage.path(prefix)).resolve().as_posix().strip("/")
    return storages[DEFAULT_STORAGE_ALIAS] if storage is default_storage else storage, prefix


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


def _list_on_disk(root: Path, directory: Path) -> tuple[list[str], list[str]]:
    folders, files = [], []
    with os.scandir(directory) as items:
        for item in items:
            if item.is_dir(follow_symlinks=False):
                folders.append(item.name)
            elif item.is_file(follow_symlinks=False) or (item.is_symlink() and _is_own_file(root, item.path)):
                files.append(item.name)
    return folders, files


def _is_own_file(root: Path, link: str) -> bool:
    """A link to a file that is listed anyway would pass for a spare copy of it.

    A broken link counts, as its target may be on a drive that is not mounted.
    """
    target, root = Path(os.path.realpath(link)), root.resolve()
    if target.is_relative_to(root) and not any(map(_is_hidden, target.relative_to(root).parts)):
        return False
    return os.path.isfile(target) or not os.path.exists(target)  # noqa: PTH110, PTH113 - These never raise.


def _mount_point(directory: Path) -> str:
    directory = directory.resolve()
    return str(next(path for path in (directory, *directory.parents) if os.path.ismount(path)))


def _list_in_storage(storage: Storage, name: str) -> tuple[list[str], list[str]]:
    folders, files = storage.listdir(name)
    if hasattr(storage, "list_all"):  # Azure's gives every blob below, by its whole name in the container.
        start = posixpath.join(getattr(storage, "location", "").strip("/"), name, "")
        files = [file.removeprefix(start) for file in files if file.startswith(start)]
    # Consoles make an empty object, named as a folder, to stand for it.
    return [*filter(None, folders)], [file for file in files if file and not file.endswith("/")]
