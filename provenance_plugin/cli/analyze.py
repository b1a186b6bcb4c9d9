import argparse
import json
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from ..engine.core.errors import ProvenanceError
from ..engine.core.records import MethodName, Relation
from ..engine.networks.weights import Weights
from ..engine.runtime.memory import quick_imports, tune_process
from .options import Commands, add_weights_options, existing_folder, new_file

_SKIPS_SHOWN = 10


def add_to(commands: Commands) -> None:
    summary = "find the families in a folder and rebuild their forests"
    parser = commands.add_parser("analyze", help=summary, description=summary)
    parser.add_argument("folder", type=existing_folder, metavar="DIR")
    parser.add_argument("--json", type=new_file, metavar="FILE", help="write the result for programs")
    parser.add_argument(
        "--html", type=new_file, metavar="FILE", help="write one self-contained page of forests"
    )
    parser.add_argument(
        "--method", choices=list(map(str, MethodName)), default="default", help="how to find lineage"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress and no warnings")
    add_weights_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.json and options.html and options.json.resolve() == options.html.resolve():
        raise ProvenanceError("--json and --html name the same file")
    tune_process()
    with _silenced() if options.quiet else nullcontext():
        result, page = _analyze(options)
    try:
        if options.json:
            options.json.write_text(json.dumps(result, indent=1) + "\n")
    finally:
        if options.html:
            options.html.write_text(page, encoding="utf-8", errors="replace")
    print(_summary(result))
    for skipped in result["skipped"][:_SKIPS_SHOWN]:
        print(f"  {skipped['path']!r}: {skipped['reason']}")
    if len(result["skipped"]) > _SKIPS_SHOWN:
        print("  --json and --html list the rest.")


def _analyze(options: argparse.Namespace) -> tuple[dict[str, Any], str]:
    """The result, and the page if one is wanted."""
    with quick_imports():
        from ..engine.folder import analyze_folder
        from ..engine.result import as_json
        from ..engine.stages import Engine

    engine = Engine(Weights(options.weights_dir, options.trunk_dir), MethodName(options.method))
    analysis, pictures = analyze_folder(options.folder, engine, progress=not options.quiet)
    result = as_json(analysis)
    if not options.html:
        return result, ""
    from .report import render_report

    return result, render_report(options.folder.resolve().name, _summary(result), analysis, pictures)


@contextmanager
def _silenced() -> Iterator[None]:
    """Decoders written in C warn straight to the descriptor, which our subprocesses inherit too."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere, warnings.catch_warnings(action="ignore"):  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        sys.stderr.flush()
        os.dup2(original, 2)
        os.close(original)


def _summary(result: dict[str, Any]) -> str:
    images = result["images"]
    sizes = [size for size in Counter(image["family"] for image in images).values() if size > 1]
    copies = sum(image["parent"] is not None for image in images)
    uses = sum(match["relation"] == Relation.COMPONENT for match in result["matches"])
    return (
        f"Pictures: {len(images)}. Families: {len(sizes)}, holding {sum(sizes)} of them. "
        f"Made from another file: {copies}. {f'Uses inside other files: {uses}. ' if uses else ''}"
        f"Skipped: {len(result['skipped'])}."
    )
