"""Times one folder through each interface: command line, scan, upload and admin; and a peer beside them."""

import argparse
import io
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import django
from PIL import Image

_UPLOADS = 10


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_command(title: str, command: Sequence[str | Path]) -> None:
    elapsed = seconds(partial(subprocess.run, command, check=True, capture_output=True))
    print(f"{title}: {elapsed:.2f} s", flush=True)


def report(title: str, times: Sequence[float]) -> None:
    print(
        f"{title}: median {statistics.median(times) * 1e3:.1f} ms, slowest {max(times) * 1e3:.1f} ms",
        flush=True,
    )


def time_site(folder: Path, uploads: int) -> None:
    django.setup()
    from django.contrib.auth.models import User
    from django.core.files.base import ContentFile
    from django.core.management import call_command
    from django.test import Client

    from django_app.library.models import Picture
    from provenance_plugin import hooks
    from provenance_plugin.models import Asset
    from provenance_plugin.pipeline.worker import Worker

    call_command("migrate", verbosity=0)
    call_command("import_pictures", folder, verbosity=0)
    Asset.objects.all().delete()  # as in a library that was there before the plugin
    for title in ("provenance_scan", "provenance_scan, unchanged"):
        time_command(title, [sys.executable, "manage.py", "provenance_scan"])

    worker = Worker()
    worker.engine.warm_up()

    def analyse() -> None:
        while worker.step():
            pass

    in_hook, until_analysed = [], []
    for path in sorted(folder.iterdir())[:uploads]:
        image, buffer = Image.open(path).convert("RGB"), io.BytesIO()
        image.crop((3, 5, image.width - 20, image.height - 20)).save(buffer, "JPEG", quality=88)
        picture = Picture.objects.create(title="Upload", file=ContentFile(buffer.getvalue(), "upload.jpg"))
        in_hook.append(seconds(partial(hooks.on_change, picture, "default")))
        until_analysed.append(seconds(analyse))
    report("added to the upload request", in_hook)
    report("a cropped copy's analysis, on a warm worker", until_analysed)

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("benchmark"))
    for page in ("provenance_plugin/family/", "library/picture/", f"library/picture/{picture.pk}/change/"):
        if client.get(f"/admin/{page}").status_code != 200:
            sys.exit(f"{page} did not load")
        report(page, [seconds(partial(client.get, f"/admin/{page}")) for _ in range(10)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", help="a command to time on the same files; {} stands for the folder")
    parser.add_argument("--uploads", type=int, default=_UPLOADS)
    parser.add_argument("--site-only", action="store_true", help="leave out the command line")
    options = parser.parse_args()
    provenance = Path(sys.executable).with_name("provenance")
    if options.peer:
        time_command("peer", [word.replace("{}", str(options.folder)) for word in shlex.split(options.peer)])
    if not options.site_only:
        time_command("provenance --help", [provenance, "--help"])
        time_command("provenance analyze", [provenance, "analyze", options.folder])
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(
            DATA_DIR=data, DJANGO_SETTINGS_MODULE="django_app.settings", DATABASE_URL="", CELERY_BROKER_URL=""
        )
        time_site(options.folder, options.uploads)


if __name__ == "__main__":
    main()
