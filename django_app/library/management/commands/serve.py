import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import waitress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.core.servers.basehttp import get_internal_wsgi_application

from provenance_plugin.management.commands.provenance_scan import SOME_FILES_FAILED

from ....secrets import kept_secret

_CHECKOUT = Path(__file__).parents[4]
_MOST_UPLOAD_BYTES = 8 << 30


class Command(BaseCommand):
    help = (
        "Migrates, analyses the demo or a folder, and serves the site on this machine alone, with a worker."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--photos", type=Path, help="a folder to index in place, instead of the demo")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, photos: Path | None, port: int, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        settings.SECURE_SSL_REDIRECT = settings.SESSION_COOKIE_SECURE = settings.CSRF_COOKIE_SECURE = False
        try:
            server = waitress.create_server(
                get_internal_wsgi_application(),
                host="127.0.0.1",
                port=port,
                max_request_body_size=_MOST_UPLOAD_BYTES,
            )
        except OSError as error:
            raise CommandError(
                f"Port {port} cannot be used ({error.strerror}). Try: make run PORT={port + 1}"
            ) from error
        call_command("migrate", verbosity=0)
        if photos:
            call_command("index_folder", photos)
        elif not settings.PROVENANCE["FOLDERS"]:
            call_command("import_pictures")
        with (
            suppress(KeyboardInterrupt),
            _running("-m", "workers") if settings.CELERY_BROKER_URL else nullcontext(),
        ):
            self._scan()
            with nullcontext() if settings.CELERY_BROKER_URL else _running("manage.py", "provenance_worker"):
                self.stdout.write(f"\nAddress:  http://127.0.0.1:{server.effective_port}/")
                self.stdout.write(f"Username: admin\nPassword: {_admin_password()}")
                self.stdout.flush()
                server.run()

    def _scan(self) -> None:
        try:
            call_command("provenance_scan")
        except CommandError as error:
            if error.returncode != SOME_FILES_FAILED:
                raise
            self.stderr.write(str(error))


def _admin_password() -> str:
    password = kept_secret(settings.DATA_DIR / "admin-password", 12)
    user = User.objects.filter(username="admin").first() or User.objects.create_superuser(
        "admin", password=password
    )
    return password if user.check_password(password) else "(the one that you set)"


@contextmanager
def _running(*arguments: str) -> Iterator[None]:
    """Leaving the block closes the supervisor's input. So does this process's death, by any signal."""
    command = [sys.executable, "-m", "django_app.supervisor", sys.executable, *arguments]
    with subprocess.Popen(command, cwd=_CHECKOUT, stdin=subprocess.PIPE):
        yield
