"""A PostgreSQL server of one's own on loopback, for benchmarks and tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from psycopg import pq

POSTGRES_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))  # where Debian keeps the server


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for[T](condition: Callable[[], T], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("gave up waiting")
        time.sleep(0.1)
    return outcome


class Postgres:
    def __init__(self, *options: str) -> None:
        initdb = shutil.which(
            "initdb", path=os.pathsep.join([os.environ["PATH"], *map(str, POSTGRES_FOLDERS)])
        )
        self._binaries = Path(initdb or "initdb").resolve().parent
        self._owner: dict[str, Any] = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses root
        self._options, self._port = options, free_port()
        self.url = f"postgres://test@127.0.0.1:{self._port}/postgres"

    def __enter__(self) -> Self:
        self._folder = tempfile.mkdtemp()
        if self._owner:
            shutil.chown(self._folder, **self._owner)
        create = [str(self._binaries / "initdb"), "-NU", "test", "-A", "trust", "-E", "UTF8", self._folder]
        subprocess.run(create, check=True, cwd=self._folder, stdout=subprocess.DEVNULL, **self._owner)
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        address = ["-h", "127.0.0.1", "-p", str(self._port), "-k", self._folder]
        command = [str(self._binaries / "postgres"), "-D", self._folder, *address, *self._options]
        self._process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL, **self._owner)
        wait_for(lambda: pq.PGconn.ping(self.url.encode()) == pq.Ping.OK)

    def crash(self) -> None:
        """With no checkpoint, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
