"""Keeps on disk what is dear to compute and too plentiful for memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")


class Shelf(Generic[T]):
    """In a nameless temporary file, which goes with its process. It starts over when full."""

    def __init__(self, most_bytes: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._most_bytes, self._end = most_bytes, 0
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: str, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._places:
                self._file.seek(self._places[key][0])
                return pickle.load(self._file)
        value = make()
        data = pickle.dumps(value)
        with self._lock, suppress(OSError):  # a full disk only costs time
            if self._end + len(data) > self._most_bytes:
                self._places, self._end = {}, 0
            self._write(self._end, data)
            self._places[key] = self._end, len(data)
            self._end += len(data)
        return value

    def erase(self, key: str) -> None:
        with self._lock:
            if place := self._places.pop(key, None):
                self._write(place[0], bytes(place[1]))

    def _write(self, start: int, data: bytes) -> None:
        self._file.seek(start)
        self._file.write(data)
        self._file.flush()
