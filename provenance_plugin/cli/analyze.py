import argparse
import json
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from ..engine.core.csv_text import csv_header, csv_lines
from ..engine.core.errors import ProvenanceError
from ..engine.core.records import MethodName, Relation
from ..engine.core.worklists.delivery import COLUMNS
from ..engine.core.worklists.wording import as_cells
from ..engine.runtime.memory import tune_process
from .libraries import add_library_options, library_for
from .options import Commands, existing_folder, new_file

if TYPE_CHECKING:
    from ..engine.folder import FolderLibrary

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
    parser.add_argument(
        "--against",
        type=existing_folder,
        metavar="LIBRARY",
        help="say instead which of DIR's files are new, already held there, or better",
    )
    parser.add_argument(
        "--protected",
        type=existing_folder,
        metavar="WORKS",
        help="with --against, a folder of protected works",
    )
    parser.add_argument("--csv", type=new_file, metavar="FILE", help="with --against, write a table")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no warnings")
    add_library_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    _check_options(options)
    tune_process()
    with _silenced() if options.quiet else nullcontext():
        result, summary, text = _check_delivery(options) if options.against else _analyze(options)
    try:
        if options.json:
            options.json.write_text(json.dumps(result, indent=1) + "\n")
    finally:
        if options.html:
            options.html.write_text(text, encoding="utf-8", errors="replace")
        if options.csv:
            options.csv.write_text(text, "utf-8", "backslashreplace", newline="")
    print(summary)
    for skipped in result["skipped"][:_SKIPS_SHOWN]:
        print(f"  {skipped['path']!r}: {skipped['reason']}")
    if len(result["skipped"]) > _SKIPS_SHOWN:
        print("  --json lists the rest." if options.against else "  --json and --html list the rest.")


def _check_options(options: argparse.Namespace) -> None:
    if options.against and options.html:
        raise ProvenanceError("--against gives no page; use --csv or --json")
    if not options.against and (options.protected or options.csv):
        raise ProvenanceError("--protected and --csv need --against")
    for name in ("html", "csv"):
        if options.json and (other := getattr(options, name)) and options.json.resolve() == other.resolve():
            raise ProvenanceError(f"--json and --{name} name the same file")
    folders = [folder.resolve() for folder in (options.folder, options.against, options.protected) if folder]
    if len(set(folders)) < len(folders):
        raise ProvenanceError("DIR, --against and --protected must name different folders")


def _library(options: argparse.Namespace) -> FolderLibrary:
    return library_for(
        options, options.folder, options.against, options.protected, method=MethodName(options.method)
    )


def _check_delivery(options: argparse.Namespace) -> tuple[dict[str, Any], str, str]:
    """The result, its summary, and its table."""
    library = _library(options)
    from .delivery import check_folders, summary_of

    result = check_folders(options.folder, options.against, options.protected, library, not options.quiet)
    table = csv_header(COLUMNS) + csv_lines(as_cells(image, COLUMNS) for image in result["images"])
    return result, summary_of(result["images"], len(result["skipped"])), table


def _analyze(options: argparse.Namespace) -> tuple[dict[str, Any], str, str]:
    """The result, its summary, and the page if one is wanted."""
    library = _library(options)
    from ..engine.folder import analyze_into
    from ..engine.result import as_json

    analysis, pictures = analyze_into(library, options.folder, progress=not options.quiet)
    result = as_json(analysis)
    summary = _summary(result)
    if not options.html:
        return result, summary, ""
    from .report import render_report

    return result, summary, render_report(options.folder.resolve().name, summary, analysis, pictures)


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
