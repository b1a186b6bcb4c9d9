"""A file that a worker can read. No method here uses the database, so any thread may call it."""

import io
import mimetypes
import shutil
import tempfile
from dataclasses import dataclass
from typing import BinaryIO, cast

from django.core.files.storage import FileSystemStorage, Storage

from ..engine.core.errors import NotAPicture
from ..engine.media.limits import check_length

_SMALL_BYTES = 8 << 20


@dataclass(frozen=True)
class StoredFile:
    storage: Storage
    name: str

    def open(self) -> BinaryIO:
        if isinstance(self.storage, FileSystemStorage):
            return cast(BinaryIO, self.storage.open(self.name, "rb"))
        with self.storage.open(self.name, "rb") as remote:
            if remote.size > _SMALL_BYTES and _type_by_name(self.name).startswith(("video/", "audio/")):
                raise NotAPicture("not an image")  # and not worth a download to make sure
            check_length(remote.size)
            # S3 keeps an open file in memory, and we hold a batch of them.
            copy = io.BytesIO() if remote.size <= _SMALL_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
            shutil.copyfileobj(remote, copy)
        return cast(BinaryIO, copy)

    def stamp(self) -> str:
        """Changes when the file does, and costs no download. Empty if the storage cannot tell."""
        try:
            return f"{self.storage.size(self.name)}@{self.storage.get_modified_time(self.name).timestamp()}"
        except Exception:  # reading the file will meet the same trouble, and record it
            return ""

    def exists(self) -> bool:
        return self.storage.exists(self.name)


@dataclass(frozen=True)
class KeptFile:
    """One of our own, which never changes."""

    data: bytes
    name: str

    def open(self) -> BinaryIO:
        return io.BytesIO(self.data)

    def stamp(self) -> str:
        return "kept"

    def exists(self) -> bool:
        return True


Located = StoredFile | KeptFile


def is_named_as_something_else(name: str) -> bool:
    """Its extension promises no raster picture, so nobody will be surprised that it holds none."""
    kind = _type_by_name(name)
    return kind == "image/svg+xml" or (bool(kind) and not kind.startswith("image/"))


def _type_by_name(name: str) -> str:
    return mimetypes.guess_type(name.rpartition("/")[2].replace(":", ""))[0] or ""
