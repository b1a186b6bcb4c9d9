import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from ..engine.core.csv_text import csv_header, csv_lines
from ..engine.core.errors import ProvenanceError
from ..engine.core.worklists import Holding, Worklist, advise, trees_of
from ..engine.core.worklists.wording import COLUMNS, as_cells, as_row
from ..engine.runtime.memory import tune_process
from .libraries import add_library_options, library_for
from .options import Commands, existing_folder, new_file

if TYPE_CHECKING:
    from ..engine.result import Analysis

Rows = dict[Worklist, list[dict[str, Any]]]

_COLUMNS = ("list", "path", "other_path", *COLUMNS)
_ROWS_SHOWN = 10
_HEADINGS = {
    Worklist.RETIRE: "Files that could be retired",
    Worklist.BEST: "Best versions",
    Worklist.WEB_COPIES: "Web copies whose master is not held",
    Worklist.CREDITS: "Files whose credit was lost or changed",
}


def add_to(commands: Commands) -> None:
    summary = "list a folder's redundant files, best versions, web copies and lost credits"
    parser = commands.add_parser("worklists", help=summary, description=f"{summary}; it changes no file")
    parser.add_argument("folder", type=existing_folder, metavar="DIR")
    parser.add_argument("--only", choices=list(map(str, Worklist)), help="give one list, and not all four")
    parser.add_argument("--csv", type=new_file, metavar="FILE", help="write the lists as one table")
    parser.add_argument("--json", type=new_file, metavar="FILE", help="write the lists for programs")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add_library_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.json and options.csv and options.json.resolve() == options.csv.resolve():
        raise ProvenanceError("--json and --csv name the same file")
    tune_process()
    library = library_for(options, options.folder)
    from ..engine.folder import analyze_into

    analysis, _ = analyze_into(library, options.folder, progress=not options.quiet)
    lists = worklists_of(options.folder, analysis)
    lists = {name: rows for name, rows in lists.items() if options.only in (None, name)}
    if options.json:
        options.json.write_text(json.dumps(lists, indent=1) + "\n")
    if options.csv:
        table = csv_lines(as_cells(row, _COLUMNS) for rows in lists.values() for row in rows)
        options.csv.write_text(csv_header(_COLUMNS) + table, "utf-8", "backslashreplace", newline="")
    for name, rows in lists.items():
        _print(name, rows)
    if analysis.skipped:
        print(f"Skipped: {len(analysis.skipped)}. `provenance analyze` gives the reasons.", file=sys.stderr)


def worklists_of(folder: Path, analysis: Analysis) -> Rows:
    """Of files with the same bytes, the one with the shortest path is kept: "a.jpg" and not "a copy.jpg"."""
    paths = sorted(analysis.digests, key=lambda path: (len(path), path))
    holdings = []
    for key, path in enumerate(paths):
        picture, stat = analysis.pictures[analysis.digests[path]], (folder / path).stat()
        file = picture.file.beside(analysis.sidecars.get(path))
        holdings.append(Holding(key, file, picture.size, (stat.st_dev, stat.st_ino or path)))
    found = [advice for tree in trees_of(holdings, analysis.placements) for advice in advise(tree)]
    lists: Rows = {name: [] for name in Worklist}
    for advice in sorted(found, key=lambda advice: (-advice.reclaimed, paths[advice.holding.key])):
        names = {"path": paths[advice.holding.key], "other_path": advice.other and paths[advice.other.key]}
        lists[advice.worklist].append({"list": advice.worklist, **names, **as_row(advice)})
    return lists


def _print(name: Worklist, rows: list[dict[str, Any]]) -> None:
    total = sum(row["bytes_reclaimed"] for row in rows)
    freed = f", freeing {tqdm.format_sizeof(total, 'B')}" if total else ""
    print(f"{_HEADINGS[name]}: {len(rows)}{freed}.")
    for row in rows[:_ROWS_SHOWN]:
        other = f" (against {row['other_path']!r})" if row["other_path"] else ""
        warnings = f" [{', '.join(row['warnings'])}]" if row["warnings"] else ""
        print(f"  {row['path']!r}: {row['explanation']}{other}{warnings}")
    if len(rows) > _ROWS_SHOWN:
        print("  --csv and --json list the rest.")
