"""A store of byte strings that moves to a temporary file once it outgrows a little memory."""

import tempfile
import threading
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import IO

_MOST_IN_MEMORY = 32 << 20


class SpillStore:
    """If the temporary folder is full, it keeps to memory: a long analysis must not be lost for that."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, bytes | tuple[int, int]] = {}  # the bytes, or their offset and length
        self._total = self._end = 0
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def __getitem__(self, key: Hashable) -> bytes:
        if isinstance(entry := self._entries[key], bytes):
            return entry
        with self._lock:
            self._file.seek(entry[0])
            return self._file.read(entry[1])

    def __setitem__(self, key: Hashable, data: bytes) -> None:
        with self._lock:
            self._entries[key] = data
            self._total += len(data)
            if self._total > _MOST_IN_MEMORY:
                with suppress(OSError):
                    self._file.seek(self._end)
                    if self._file.write(data) == len(data):
                        self._entries[key] = self._end, len(data)
                        self._end += len(data)

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(buffering=0)
