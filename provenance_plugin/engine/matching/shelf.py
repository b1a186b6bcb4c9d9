"""Keeps on disk what is dear to compute and too plentiful for memory."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress


class Shelf:
    """In a nameless temporary file, which goes with its process. It starts over when full."""

    def __init__(self, most_bytes: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._most_bytes, self._end = most_bytes, 0
        self._places: dict[Hashable, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def get(self, key: Hashable, make: Callable[[], bytes]) -> bytes:
        with self._lock:
            if key in self._places:
                start, length = self._places[key]
                self._file.seek(start)
                return self._file.read(length)
        data = make()
        with self._lock, suppress(OSError):  # a full disk only costs time
            if self._end + len(data) > self._most_bytes:
                self._places, self._end = {}, 0
            self._write(self._end, data)
            self._places[key] = self._end, len(data)
            self._end += len(data)
        return data

    def erase(self, key: Hashable) -> None:
        with self._lock:
            if place := self._places.pop(key, None):
                self._write(place[0], bytes(place[1]))

    def _write(self, start: int, data: bytes) -> None:
        self._file.seek(start)
        self._file.write(data)
        self._file.flush()
