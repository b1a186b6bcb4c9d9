"""Real servers and processes, all on loopback, each with a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from psycopg import pq

CHECKOUT = Path(__file__).parents[2]


def program(name, *other_folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders)]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return outcome


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Site:
    """The bundled asset library, driven from outside as its users would."""

    def __init__(self, folder, stack):
        self.stack = stack
        self.environment = os.environ | {
            "DATA_DIR": str(folder),
            "DJANGO_SETTINGS_MODULE": "django_app.settings",
        }

    def manage(self, *arguments):
        command = [sys.executable, "manage.py", *arguments]
        return subprocess.check_output(command, cwd=CHECKOUT, env=self.environment, text=True, timeout=180)

    def start(self, *command, **options):
        return self.stack.enter_context(running(command, cwd=CHECKOUT, env=self.environment, **options))


@pytest.fixture
def site(tmp_path):
    with ExitStack() as stack:
        yield Site(tmp_path / "site", stack)


@pytest.fixture
def postgres_url():
    binaries = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        subprocess.run(
            [binaries / "initdb", "-NU", "test", "-A", "trust", "-E", "UTF8", folder],
            check=True,
            cwd=folder,
            **owner,
        )
        server = [binaries / "postgres", "-FD", folder, "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with running(server, cwd=folder, **owner) as process:
            url = f"postgres://test@127.0.0.1:{port}/postgres"
            wait_for(lambda: pq.PGconn.ping(url.encode()) == pq.Ping.OK)
            yield url
            process.send_signal(signal.SIGQUIT)
            process.wait()
