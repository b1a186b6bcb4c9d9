"""Options that several subcommands share."""

import argparse
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.core.records import DeviceChoice
from ..engine.networks.weights import SHIPPED, TRUNK_FILE

if TYPE_CHECKING:
    from ..training.photos import Photos

type Commands = "argparse._SubParsersAction[argparse.ArgumentParser]"


def existing_folder(text: str) -> Path:
    try:
        is_folder = Path(text).is_dir()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{text} cannot be read: {error.strerror}") from error
    if not is_folder:
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def new_file(text: str) -> Path:
    """Checked up front, so that a long run does not end with nowhere to write."""
    path = Path(text)
    existing_folder(str(path.parent))
    try:
        if path.is_dir():
            raise argparse.ArgumentTypeError(f"{text} is a folder")
        if not path.exists():
            with tempfile.TemporaryFile(dir=path.resolve().parent, buffering=0) as trial:
                trial.write(b"\n")  # which also finds out a full disk
        elif not path.is_fifo():  # opening a pipe would tell its reader that the result is over
            path.open("ab").close()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{text} cannot be written: {error.strerror}") from error
    return path


def add_trunk_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trunk-dir",
        type=existing_folder,
        metavar="DIR",
        help=f"a folder with the trunk's {TRUNK_FILE}, to work offline",
    )


def add_weights_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--weights-dir",
        type=existing_folder,
        default=SHIPPED,
        metavar="DIR",
        help="weights from `provenance train`",
    )
    add_trunk_option(parser)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        type=DeviceChoice,
        choices=list(map(str, DeviceChoice)),
        default=DeviceChoice.AUTO,
        help="cuda fails where there is no GPU (default: auto)",
    )


def positive(number: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not number(text) > 0:
            raise ValueError(text)
        return number(text)

    return positive_number


def add_photo_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=existing_folder, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0)
    for name, meaning in {
        "--same-scene": "each hold one scene in several shots",
        "--same-subject": "each hold one thing in different photographs",
        "--cross-band": "each hold one view in several spectral bands",
        "--exclude": "are not to be used",
    }.items():
        parser.add_argument(
            name, action="append", default=[], metavar="GLOB", help=f"subfolders that {meaning}"
        )


def add_run_options(parser: argparse.ArgumentParser, work_dir: str) -> None:
    parser.add_argument(
        "--work-dir", type=Path, metavar="DIR", help=f"simulated data and checkpoints (default: {work_dir})"
    )
    parser.add_argument(
        "--effort", type=positive(float), default=1.0, help="scales the data and the steps (default: 1)"
    )


def work_folder(parent: Path, *inputs: object) -> Path:
    """A folder of their own keeps one set of photographs from resuming on another's simulated data."""
    return parent / hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def photos_from(options: argparse.Namespace) -> tuple[Photos, Photos]:
    """For training, and held out."""
    from ..training.photos import split_photos

    return split_photos(
        options.photos.resolve(),
        options.same_scene,
        options.same_subject,
        options.cross_band,
        options.exclude,
    )
