"""Leaves out the files past the limit of one upload. Django's own limit would refuse all of them."""

from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.files.uploadhandler import FileUploadHandler, StopFutureHandlers

MOST_FILES = 500  # each is an open temporary file, and a process may often have only 1,024 open


class SurplusFile(SimpleUploadedFile):
    """Only the name of a file that was left out."""


class SurplusFileHandler(FileUploadHandler):
    _count = 0

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self._count += 1
        if self._count > MOST_FILES:
            raise StopFutureHandlers

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        return None if self._count > MOST_FILES else raw_data

    def file_complete(self, file_size: int) -> SurplusFile | None:
        return SurplusFile(self.file_name or "", b"") if self._count > MOST_FILES else None
