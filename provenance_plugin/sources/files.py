"""A file that a worker can read. No method here uses the database, so any thread may call it."""

import copy
import hashlib
import io
import mimetypes
import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, cast

from django.core.files.storage import FileSystemStorage, Storage

from ..engine.core.errors import UnreadablePicture
from ..engine.media.limits import check_length

_MOST_BYTES_IN_MEMORY = 8 << 20


@dataclass(frozen=True)
class StoredFile:
    storage: Storage
    name: str

    def open(self) -> BinaryIO:
        """Raises `FileNotFoundError` for a file that is not there, whatever the storage calls that."""
        if isinstance(self.storage, FileSystemStorage):
            return cast(BinaryIO, self.storage.open(self.name, "rb"))
        try:
            return self._download()
        except FileNotFoundError, UnreadablePicture:
            raise
        except Exception as error:
            if self.exists():
                raise
            raise FileNotFoundError(self.name) from error

    def _download(self) -> BinaryIO:
        """To a temporary file, as a worker holds a batch of them and any may be a long video."""
        storage = self.storage
        with suppress(NotImplementedError):
            length = storage.size(self.name)  # asking the open file instead would download an Azure blob
            check_length(length)
            if length > _MOST_BYTES_IN_MEMORY:
                storage = _spooling(storage)
        with ExitStack() as on_error, storage.open(self.name, "rb") as remote:
            local = on_error.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(remote, local)
            local.seek(0)
            on_error.pop_all()
        return local

    def stamp(self) -> str:
        """Changes when the file does, and costs no download. Empty if the storage cannot tell."""
        try:
            return f"{self.storage.size(self.name)}@{self.storage.get_modified_time(self.name).timestamp()}"
        except Exception:  # reading the file will meet the same trouble, and record it
            return ""

    def exists(self) -> bool:
        return self.storage.exists(self.name)


def _spooling(storage: Storage) -> Storage:
    """django-storages downloads into memory if `max_memory_size` is 0, as it is by default for S3.

    The host's own storage object must not change, so this gives a copy.
    """
    if getattr(storage, "max_memory_size", None) != 0:
        return storage
    spooling: Any = copy.copy(storage)
    spooling.max_memory_size = _MOST_BYTES_IN_MEMORY
    return spooling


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


@dataclass(frozen=True)
class EntryFile:
    """A stored file whose name for users is not its name in the storage."""

    stored: StoredFile
    name: str
    digest: str  # Empty unless the file is a copy that we made.
    sidecars: tuple[StoredFile, ...] = ()

    @property
    def storage(self) -> Storage:
        return self.stored.storage

    def open(self) -> BinaryIO:
        return self.stored.open()

    def stamp(self) -> str:
        """A copy can be replaced by one of the same length within a tick of the storage's clock."""
        stamp = self.stored.stamp()
        if stamp and self.sidecars:
            theirs = ascii([(sidecar.name, sidecar.stamp()) for sidecar in self.sidecars])
            return f"{stamp}+{hashlib.sha256(theirs.encode()).hexdigest()[:16]}"
        return f"{stamp}#{self.digest[:16]}" if stamp and self.digest else stamp

    def exists(self) -> bool:
        return self.stored.exists()


Located = StoredFile | KeptFile | EntryFile


def is_named_as_something_else(name: str) -> bool:
    """Its extension promises no raster picture, so nobody will be surprised that it holds none."""
    kind = mimetypes.guess_type(name.rpartition("/")[2].replace(":", ""))[0] or ""
    return kind == "image/svg+xml" or (bool(kind) and not kind.startswith("image/"))
