"""The options of the subcommands that analyse folders, and the library that those options describe."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.core.errors import ProvenanceError
from ..engine.core.records import MethodName
from ..engine.networks.weights import Weights
from ..engine.runtime.memory import quick_imports
from .options import add_device_option, add_weights_options

if TYPE_CHECKING:
    from ..engine.folder import FolderLibrary


def add_library_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="keep the work there, so that another run does only the rest",
    )
    add_weights_options(parser)
    add_device_option(parser)


def library_for(
    options: argparse.Namespace, *folders: Path | None, method: MethodName = MethodName.DEFAULT
) -> FolderLibrary:
    """An empty one, for analysing these folders."""
    for folder in filter(None, folders) if options.cache else ():
        if options.cache.resolve().is_relative_to(folder.resolve()):
            raise ProvenanceError(f"--cache must be outside {folder}, as nothing is written there")
    with quick_imports():
        from ..engine.cache import CachedLibrary
        from ..engine.folder import FolderLibrary
        from ..engine.stages import Engine

    weights = Weights(options.weights_dir, options.trunk_dir)
    if options.cache:
        return CachedLibrary(options.cache, weights, method, options.device)
    return FolderLibrary(Engine(weights, method, device=options.device))
