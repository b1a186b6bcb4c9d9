import argparse
import json
from collections import Counter
from typing import Any

from ..engine.core.records import MethodName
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
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add_weights_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    tune_process()
    with quick_imports():
        from ..engine.folder import analyze_folder
        from ..engine.result import as_json
        from ..engine.stages import Engine

    engine = Engine(Weights(options.weights_dir, options.trunk_dir), MethodName(options.method))
    analysis, pictures = analyze_folder(options.folder, engine, progress=not options.quiet)
    result = as_json(analysis)
    summary = _summary(result)
    if options.json:
        options.json.write_text(json.dumps(result, indent=1) + "\n")
    if options.html:
        from .report import render_report

        page = render_report(options.folder.resolve().name, summary, analysis, pictures)
        options.html.write_text(page, encoding="utf-8", errors="replace")
    print(summary)
    for skipped in result["skipped"][:_SKIPS_SHOWN]:
        print(f"  {skipped['path']!r}: {skipped['reason']}")
    if len(result["skipped"]) > _SKIPS_SHOWN:
        print("  --json and --html list the rest.")


def _summary(result: dict[str, Any]) -> str:
    images = result["images"]
    sizes = [size for size in Counter(image["family"] for image in images).values() if size > 1]
    copies = sum(image["parent"] is not None for image in images)
    return (
        f"Pictures: {len(images)}. Families: {len(sizes)}, holding {sum(sizes)} of them. "
        f"Made from another file: {copies}. Skipped: {len(result['skipped'])}."
    )
