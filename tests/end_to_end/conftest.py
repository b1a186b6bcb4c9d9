"""Real servers and processes, all on loopback, each with a folder of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.servers import POSTGRES_FOLDERS, Postgres, is_listening, wait_for

CHECKOUT = Path(__file__).parents[2]
ELSEWHERE = re.compile(r"https?://(?!127\.0\.0\.1|localhost)")
# Other hosts are blocked here, because a route of Playwright's would turn off the cache.
FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--disable-gpu"]
UNTIL_ANALYSED = """
from benchmarks.servers import wait_for
from provenance_plugin.queue.status import count_assets
wait_for(lambda: count_assets()["analysed"] == {})
"""


def program(name, *other_folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders)]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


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
        self.folder, self.stack = folder, stack
        self.environment = os.environ | {
            "DATA_DIR": str(folder),
            "DJANGO_SETTINGS_MODULE": "django_app.settings",
        }

    def manage(self, *arguments):
        command = [sys.executable, "manage.py", *arguments]
        return subprocess.check_output(command, cwd=CHECKOUT, env=self.environment, text=True, timeout=180)

    def wait_until_analysed(self, count):
        """In one process, as starting a command again and again would starve the workers."""
        self.manage("shell", "--no-imports", "--command", UNTIL_ANALYSED.format(count))
        assert f"analysed: {count}" in self.manage("provenance_status")

    def start(self, *command, **options):
        return self.stack.enter_context(running(command, cwd=CHECKOUT, env=self.environment, **options))

    def start_redis(self, port):
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", self.folder]
        self.redis = self.start(program("redis-server"), *options)
        wait_for(lambda: is_listening(port))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def site(tmp_path, stack):
    return Site(tmp_path / "site", stack)


@pytest.fixture
def postgres():
    program("initdb", *POSTGRES_FOLDERS)
    with Postgres("-F") as server:
        yield server


@contextmanager
def browser():
    """A page that fails its test on a script error, or on a request that leaves this machine."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: ELSEWHERE.match(request.url) and problems.append(request.url))
        yield page
        assert problems == []
