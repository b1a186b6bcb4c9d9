"""Carries a search to a worker, and its answer back, as files beside a SQLite database.

A caller inside a transaction holds SQLite's one write lock, so its row would stay unseen and no worker could
write an answer. Everyone who uses that database can write in its folder, as SQLite keeps its journal there.

Each query is a folder. A worker renames its file from `waiting` to `claimed`, and later adds `answer`.
"""

import json
import shutil
import stat
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from django.db import connections, router

from ..models import Query
from .queries import EXTENSION_SECONDS, Answer, Patience

_FORECAST = "-forecast"  # ends the name of a folder whose caller wants one
_COPY_SECONDS = 600  # allowed for writing a file, before the folder of a caller that died is removed


@dataclass(frozen=True)
class ClaimedFile:
    file: Path

    @property
    def with_forecast(self) -> bool:
        return self.file.parent.name.endswith(_FORECAST)

    def extend(self) -> bool:
        try:
            self.file.with_name("extended").touch()
        except FileNotFoundError:
            return False
        return True

    def reply(self, answer: Answer) -> None:
        with suppress(FileNotFoundError):  # the caller has stopped waiting
            draft = self.file.with_name("draft")
            draft.write_text(json.dumps(answer), "utf-8")
            shutil.copymode(self.file, draft)
            draft.rename(self.file.with_name("answer"))


@dataclass(frozen=True)
class QueryFolder:
    database: Path

    @classmethod
    def of_database(cls) -> QueryFolder | None:
        """None unless our tables are in a SQLite file."""
        connection = connections[router.db_for_write(Query)]
        if connection.vendor != "sqlite" or connection.is_in_memory_db():  # type: ignore[attr-defined]
            return None
        name = str(connection.settings_dict["NAME"])
        if name.startswith("file:"):
            name = unquote(urlsplit(name).path)
        return cls(Path(name).resolve())

    @property
    def path(self) -> Path:
        return self.database.with_name(f"{self.database.name}-queries")

    def ask(self, file: IO[bytes], patience: Patience, with_forecast: bool = False) -> Answer | None:
        expiry = time.time() + patience.most_seconds + _COPY_SECONDS
        folder = self.path / f"{expiry:.0f}-{uuid.uuid4().hex}{_FORECAST * with_forecast}"
        try:
            self._make(self.path)
            self._make(folder)
            with (draft := folder / "draft").open("wb") as copy:
                shutil.copyfileobj(file, copy)
            shutil.copymode(self.database, draft)
            draft.rename(folder / "waiting")
            return patience.wait(partial(_look, folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def claim(self) -> ClaimedFile | None:
        """A query that no other worker has. It also removes those whose callers died."""
        for folder in sorted(self.path.glob("[0-9]*-*")):
            if int(folder.name.partition("-")[0]) < time.time():
                shutil.rmtree(folder, ignore_errors=True)
            with suppress(FileNotFoundError):
                return ClaimedFile((folder / "waiting").rename(folder / "claimed"))
        return None

    def _make(self, folder: Path) -> None:
        """It is open to those whom the database is open to, as the site and its workers may be two users."""
        mode = stat.S_IMODE(self.database.stat().st_mode)
        with suppress(FileExistsError):
            folder.mkdir(0o700)
            inherited = folder.stat().st_mode & stat.S_ISGID
            folder.chmod(mode | (mode & 0o444) >> 2 | inherited)  # whoever may read it may enter it


def _look(folder: Path) -> tuple[Answer | None, float]:
    with suppress(FileNotFoundError):
        return json.loads((folder / "answer").read_text("utf-8")), 0
    with suppress(FileNotFoundError):
        return None, (folder / "extended").stat().st_mtime + EXTENSION_SECONDS
    return None, 0
