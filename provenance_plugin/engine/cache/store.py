"""Values by key, in one SQLite file. Whatever is damaged, or of another version, counts as absent."""

import hashlib
import sqlite3
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..core.errors import ProvenanceError
from .encoding import decode, encode

FILE_NAME = "provenance-cache.sqlite3"
_WAIT_SECONDS = 30  # for another run that shares the cache
# These say that the file cannot be used now. Any other error says that it is damaged.
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


class Store:
    def __init__(self, folder: Path, version: str) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)  # It holds a preview of every picture.
        self._path, self._version = folder / FILE_NAME, version
        self._database: sqlite3.Connection | None = None
        try:
            self._open()
        except sqlite3.Error as error:
            raise ProvenanceError(f"the cache {self._path} cannot be used: {error}") from error

    def get[K: Hashable](self, kind: str, keys: Iterable[K]) -> dict[K, Any]:
        found = {}
        with self._despite_faults():
            for key in keys if self._database else ():
                assert self._database
                name = self._name(kind, key)
                query = "SELECT CAST(value AS BLOB), CAST(sum AS BLOB) FROM entries WHERE name = ?"
                for value, checksum in self._database.execute(query, [name]).fetchall():
                    if value and checksum == _checksum(name, value):
                        found[key] = decode(value)
        return found

    def put[K: Hashable](self, kind: str, values: Mapping[K, object]) -> None:
        """They are on disk when it returns."""
        rows = ((self._name(kind, key), encode(value)) for key, value in values.items())
        if self._database and values:
            with self._despite_faults(), self._database:
                self._database.executemany(
                    "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                    ((name, _checksum(name, value), value) for name, value in rows),
                )

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _name(self, kind: str, key: Hashable) -> bytes:
        """With the version in it, since a run with other weights may be writing here too."""
        return hashlib.sha256(ascii((self._version, kind, key)).encode()).digest()

    def _open(self) -> None:
        """Starts afresh, unless the file is sound and of this version."""
        with suppress(_Damaged), _telling_damage():
            if self._connect():
                return
        self._start_afresh()

    def _connect(self) -> bool:
        """Whether this version has used it before."""
        self._database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
        with self._database:
            self._database.execute("CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, sum, value)")
            mark = "INSERT OR IGNORE INTO entries (name) VALUES (?)"
            return not self._database.execute(mark, [self._name("version", None)]).rowcount

    def _start_afresh(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)
        self._connect()

    @contextmanager
    def _despite_faults(self) -> Iterator[None]:
        """A long analysis must not be lost for its cache."""
        try:
            try:
                with _telling_damage():
                    yield
            except _Damaged:
                self._start_afresh()
        except (sqlite3.Error, OSError) as error:
            self.close()
            warnings.warn(f"Going on without the cache {self._path}: {error}", stacklevel=1)


class _Damaged(Exception):
    pass


@contextmanager
def _telling_damage() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # An error can quote a damaged schema.
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE:
            raise
        raise _Damaged from error


def _checksum(name: bytes, value: bytes) -> bytes:
    return hashlib.sha256(name + value).digest()
