"""Times the command line and the scan beside the peers, on inputs made from a folder of photographs."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import inputs
from .timing import run, say

_PROVENANCE = Path(sys.executable).with_name("provenance")
_SETTINGS = (
    "import django; from django.conf import settings; settings.configure(INSTALLED_APPS={}); django.setup()"
)
_DJANGO = [f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes")]
_FORGET = "Asset.objects.all().delete()"  # as in a library that was there before the plugin


def time_start_up(photos: Sequence[Path], options: argparse.Namespace) -> None:
    def best(*command: str | Path) -> float:
        return min(run(*command).seconds for _ in range(5))

    say("provenance --help", f"{best(_PROVENANCE, '--help'):.2f} s")
    without, with_it = (
        best(sys.executable, "-c", _SETTINGS.format(apps))
        for apps in (_DJANGO, [*_DJANGO, "provenance_plugin"])
    )
    say("added to Django's start-up", f"{with_it - without:.2f} s")


def time_copies(photos: Sequence[Path], options: argparse.Namespace) -> None:
    _side_by_side(inputs.folder_of(inputs.copies, 1200, photos, options.work_dir), options)


def time_camera(photos: Sequence[Path], options: argparse.Namespace) -> None:
    _side_by_side(inputs.folder_of(inputs.camera, 300, photos, options.work_dir), options)


def time_growth(photos: Sequence[Path], options: argparse.Namespace) -> None:
    for count in (400, 4000):
        folder = inputs.folder_of(inputs.copies, count, photos, options.work_dir)
        say(f"provenance analyze, {count} files", f"{run(_PROVENANCE, 'analyze', folder).seconds:.1f} s")


def time_master(photos: Sequence[Path], options: argparse.Namespace) -> None:
    finished = run(_PROVENANCE, "analyze", inputs.folder_of(inputs.master, 3, photos, options.work_dir))
    say(finished.output.strip(), f"{finished.seconds:.1f} s, at most {finished.peak_megabytes:.0f} MB")


def time_family(photos: Sequence[Path], options: argparse.Namespace) -> None:
    result = options.work_dir / "family.json"
    folder = inputs.folder_of(inputs.family, 1000, photos, options.work_dir)
    finished = run(_PROVENANCE, "analyze", folder, "--json", result)
    images = json.loads(result.read_text())["images"]
    truth = [None, *(f"{parent:05}.jpg" for parent in inputs.family_parents(1000))]
    right = [image["parent"] == parent for image, parent in zip(images, truth, strict=True)]
    sure = [
        is_right for image, is_right in zip(images, right, strict=True) if image.get("confidence", 0) >= 0.9
    ]
    say(
        "1,000 versions",
        f"{finished.seconds:.0f} s, {len({image['tree'] for image in images})} trees, root right: {right[0]}",
    )
    say("parents right", f"{sum(right[1:])} of 999; of the {len(sure)} confident, {sum(sure)}")


def _side_by_side(folder: Path, options: argparse.Namespace) -> None:
    count = len(list(folder.iterdir()))
    for peer in ("imagededup", "pdq"):
        finished = run(options.peer_python, Path(__file__).with_name("peers.py"), peer, folder)
        say(
            peer,
            f"{finished.seconds:.1f} s; describes {count / float(finished.output.split()[-1]):.1f} files/s",
        )
    say("provenance analyze", f"{run(_PROVENANCE, 'analyze', folder).seconds:.1f} s")
    spent = json.loads(run(sys.executable, "-m", "benchmarks.stages", folder).output)
    say("decode, describe and index", f"{count / spent['describe']:.1f} files/s")
    for title, names in {
        "stages": [n for n in spent if "/" not in n],
        "matching": [n for n in spent if "/" in n],
    }.items():
        total = sum(spent[name] for name in names)
        say(title, ", ".join(f"{name.rpartition('/')[2]} {spent[name] / total:.0%}" for name in names))
    with tempfile.TemporaryDirectory() as data:
        site = {"DATA_DIR": data, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        for setup in (["migrate"], ["import_pictures", str(folder)], ["shell", "-c", _FORGET]):
            run(sys.executable, "manage.py", *setup, environment=site)
        finished = run(sys.executable, "manage.py", "provenance_scan", environment=site)
        say(
            "provenance_scan, on SQLite",
            f"{finished.seconds:.1f} s, at most {finished.peak_megabytes:.0f} MB",
        )


PARTS = {
    "start-up": time_start_up,
    "copies": time_copies,
    "camera": time_camera,
    "growth": time_growth,
    "master": time_master,
    "family": time_family,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the `benchmarks` extra")
    parser.add_argument("--work-dir", type=Path, default=Path("var/benchmarks"), help="where inputs are kept")
    options = parser.parse_args()
    for name in options.only or PARTS:
        print(name, flush=True)
        PARTS[name](inputs.shuffled_photos(options.photos), options)


if __name__ == "__main__":
    main()
