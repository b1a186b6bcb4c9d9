"""Times the command line and the scan beside the peers, on inputs made from a folder of photographs."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from . import inputs, long_files
from .timing import Finished, run, say, seconds

_PROVENANCE = Path(sys.executable).with_name("provenance")
_SETTINGS = (
    "import django; from django.conf import settings; settings.configure(INSTALLED_APPS={}); django.setup()"
)
_PEER_SCRIPT = Path(__file__).with_name("peers.py")
_PEERS = ("pdq", "imagededup")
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


def time_archive(photos: Sequence[Path], options: argparse.Namespace) -> None:
    count = min(16_000, 4 * len(photos)) // 1000 * 1000
    images = _beside_imagededup(inputs.folder_of(inputs.archive, count, photos, options.work_dir), options)
    ends = range(inputs.ARCHIVE_RUN - 1, count, inputs.ARCHIVE_RUN)
    say("copies found", f"{sum(images[at]['tree'] == images[at - 1]['tree'] for at in ends)} of {len(ends)}")


def _beside_imagededup(folder: Path, options: argparse.Namespace) -> list[dict[str, Any]]:
    """Once each, as these inputs take minutes. Gives the `images` of our result."""
    result = folder.with_suffix(".json")
    theirs = run(options.peer_python, _PEER_SCRIPT, "imagededup", folder)
    ours = run(_PROVENANCE, "analyze", folder, "--json", result)
    for name, done in {"imagededup": theirs, "analyze": ours}.items():
        say(f"{name}, {folder.name}", f"{done.seconds:.0f} s, at most {done.megabytes_by_fifths[-1]:.0f} MB")
    return list(json.loads(result.read_text())["images"])


def time_growth(photos: Sequence[Path], options: argparse.Namespace) -> None:
    for count in (1000, 10_000):
        finished = _scan(inputs.folder_of(inputs.quarters, count, photos, options.work_dir))
        course = ", ".join(f"{megabytes:.0f}" for megabytes in finished.megabytes_by_fifths)
        say(
            f"a scan of {count:,} files", f"{finished.seconds:.1f} s; peak MB by each fifth of that: {course}"
        )


def time_master(photos: Sequence[Path], options: argparse.Namespace) -> None:
    finished = run(_PROVENANCE, "analyze", inputs.folder_of(inputs.master, 3, photos, options.work_dir))
    say(
        finished.output.strip(),
        f"{finished.seconds:.1f} s, at most {finished.megabytes_by_fifths[-1]:.0f} MB",
    )


def time_family(photos: Sequence[Path], options: argparse.Namespace) -> None:
    images = _beside_imagededup(inputs.folder_of(inputs.family, 1000, photos, options.work_dir), options)
    truth = [None, *(f"{parent:05}.jpg" for parent in inputs.family_parents(1000))]
    right = [image["parent"] == parent for image, parent in zip(images, truth, strict=True)]
    sure = [
        is_right for image, is_right in zip(images, right, strict=True) if image.get("confidence", 0) >= 0.9
    ]
    say("trees", f"{len({image['tree'] for image in images})}; root right: {right[0]}")
    say("parents right", f"{sum(right[1:])} of 999; of the {len(sure)} confident, {sum(sure)}")


def time_long_files(photos: Sequence[Path], options: argparse.Namespace) -> None:
    """The whole command, start-up included, at a usual length and at ten times that."""
    kinds = (
        (long_files.typeset, 100, "pages"),
        (long_files.scanned, 20, "pages"),
        (long_files.footage, 60, "s"),
    )
    for make, usual, unit in kinds:
        for length in (usual, 10 * usual):
            done = run(_PROVENANCE, "analyze", inputs.folder_of(make, length, photos, options.work_dir))
            say(
                f"{make.__name__}, {length} {unit}",
                f"{length / done.seconds:.1f} {unit} a second; {done.cpu_seconds:.1f} s of CPU; "
                f"at most {done.megabytes_by_fifths[-1]:.0f} MB; {done.output.strip()}",
            )


def time_verifier(photos: Sequence[Path], options: argparse.Namespace) -> None:
    """ST-CCNN alone, with the paper's trunk, on a GPU if there is one. Its speed needs no trained weights."""
    import numpy as np

    from provenance_plugin.engine.core.records import TrunkName, Variant
    from provenance_plugin.engine.networks.stccnn import STCCNN
    from provenance_plugin.engine.runtime.device import best_device, infer

    device = best_device()
    pairs = 512 if device.type == "cuda" else 8
    network, nothing = STCCNN(TrunkName.RESNET34, Variant.FULL).to(device).eval(), np.empty((pairs, 0))
    pixels = np.random.default_rng(0).integers(256, size=(pairs, 6, 224, 224), dtype=np.uint8)
    judge = partial(infer, network, device, pixels, nothing, nothing)
    say(f"ResNet34 trunk on {device}", f"{pairs / min(seconds(judge) for _ in range(4)):.0f} pairs/s")


def _side_by_side(folder: Path, options: argparse.Namespace) -> None:
    """The programs take turns, as a shared machine's speed drifts."""
    rounds = [_one_round(folder, options) for _ in range(options.rounds)]
    count, middle = (
        len(list(folder.iterdir())),
        {name: median(row[name] for row in rounds) for name in rounds[0]},
    )

    def against(ours: str, theirs: str) -> str:
        return ", ".join(f"{row[ours] / row[theirs]:.2f}" for row in rounds)

    for name in (*_PEERS, "analyze", "scan"):
        say(name, f"{middle[name]:.1f} s")
    for name in (*_PEERS, "ours"):
        say(f"{name}, describing", f"{count / middle[f'{name} describe']:.1f} files/s")
    say("our describing rate over imagededup's, by round", against("imagededup describe", "ours describe"))
    say("analyze over imagededup, by round", against("analyze", "imagededup"))
    say("scan over analyze, by round", against("scan", "analyze"))
    for title, prefix in {"stages": "ours ", "matching": "match/"}.items():
        parts = {name.removeprefix(prefix): middle[name] for name in middle if name.startswith(prefix)}
        say(title, ", ".join(f"{name} {spent / sum(parts.values()):.0%}" for name, spent in parts.items()))


def _one_round(folder: Path, options: argparse.Namespace) -> dict[str, float]:
    spent: dict[str, float] = {}
    for peer in _PEERS:
        finished = run(options.peer_python, _PEER_SCRIPT, peer, folder)
        spent |= {peer: finished.seconds, f"{peer} describe": float(finished.output.split()[-1])}
    stages = json.loads(run(sys.executable, "-m", "benchmarks.stages", folder).output)
    spent |= {name if "/" in name else f"ours {name}": value for name, value in stages.items()}
    return spent | {"analyze": run(_PROVENANCE, "analyze", folder).seconds, "scan": _scan(folder).seconds}


def _scan(folder: Path) -> Finished:
    """Into a new site on SQLite."""
    with tempfile.TemporaryDirectory() as data:
        site = {"DATA_DIR": data, "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        for setup in (["migrate"], ["import_pictures", str(folder)], ["shell", "-c", _FORGET]):
            run(sys.executable, "manage.py", *setup, environment=site)
        return run(sys.executable, "manage.py", "provenance_scan", environment=site)


PARTS = {
    "start-up": time_start_up,
    "copies": time_copies,
    "camera": time_camera,
    "archive": time_archive,
    "growth": time_growth,
    "master": time_master,
    "family": time_family,
    "long-files": time_long_files,
    "verifier": time_verifier,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the `benchmarks` extra")
    parser.add_argument("--rounds", type=int, default=3, help="of the comparisons with peers")
    parser.add_argument("--work-dir", type=Path, default=Path("var/benchmarks"), help="where inputs are kept")
    options = parser.parse_args()
    for name in options.only or PARTS:
        print(name, flush=True)
        PARTS[name](inputs.shuffled_photos(options.photos), options)


if __name__ == "__main__":
    main()
