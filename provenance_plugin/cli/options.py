"""Options that several subcommands share."""

import argparse
from pathlib import Path
from typing import TypeAlias

from ..engine.networks.weights import SHIPPED, TRUNK_FILE

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def existing_folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def new_file(text: str) -> Path:
    """Checked up front, so that a long run does not end with nowhere to write."""
    if Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder")
    existing_folder(str(Path(text).parent))
    return Path(text)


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
