import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..engine.core.errors import ProvenanceError
from ..engine.core.records import MethodName, TrunkName, Variant
from ..engine.networks.weights import Weights
from .options import (
    Commands,
    add_photo_options,
    add_run_options,
    add_weights_options,
    new_file,
    photos_from,
    positive,
    work_folder,
)


def add_to(commands: Commands) -> None:
    summary = "measure the networks on your own pictures"
    tasks = commands.add_parser("evaluate", help=summary, description=summary).add_subparsers(required=True)

    pairs = tasks.add_parser("pairs", help="AUROC, precision, recall and F1 for labelled pairs")
    pairs.add_argument("table", type=Path, metavar="CSV", help="with the columns a, b and label")
    pairs.add_argument(
        "--plot", type=new_file, metavar="FILE", help="draw the ROC curves, as PNG, SVG or PDF"
    )
    add_weights_options(pairs)
    pairs.set_defaults(run=run_pairs)

    lineage = tasks.add_parser("lineage", help="the phylogeny paper's tables, for each method")
    add_photo_options(lineage)
    lineage.add_argument(
        "--method", action="append", choices=list(map(str, MethodName)), help="may be repeated"
    )
    lineage.add_argument(
        "--protocol",
        choices=["shuffled", "paper"],
        default="shuffled",
        help="paper: go step by step to the paper's own test, which has the files in their true order",
    )
    lineage.add_argument(
        "--trees", type=positive(int), default=20, help="for each shape and kind of edit (default: 20)"
    )
    lineage.add_argument(
        "--groups", type=Path, metavar="CSV", help="with the columns photo and group, to report by group"
    )
    add_weights_options(lineage)
    lineage.set_defaults(run=run_lineage)

    ablations = tasks.add_parser("ablations", help="train ST-CCNN's variants at one budget, and score them")
    add_photo_options(ablations)
    for name, choices, default in (("--trunk", TrunkName, "compact"), ("--variant", Variant, "all")):
        ablations.add_argument(
            name,
            action="append",
            choices=list(map(str, choices)),
            help=f"may be repeated (default: {default})",
        )
    ablations.add_argument(
        "--budget", type=positive(int), metavar="PAIRS", help="for each (default: 38,400 times the effort)"
    )
    add_run_options(ablations, "a temporary folder")
    add_weights_options(ablations)
    ablations.set_defaults(run=run_ablations)


def run_pairs(options: argparse.Namespace) -> None:
    from ..training.tables import read_pairs

    pairs = read_pairs(options.table)  # first, so that a mistake in it is reported at once

    from ..engine.stages import Engine
    from ..training.evaluation.pairs import plot_roc, score_pairs

    tasks = score_pairs(pairs, Engine(Weights(options.weights_dir, options.trunk_dir)))
    _print_table(
        [{"task": name, "pairs": str(len(task.truth)), **task.figures()} for name, task in tasks.items()]
    )
    if options.plot:
        plot_roc(tasks, options.plot)


def run_lineage(options: argparse.Namespace) -> None:
    if options.protocol == "paper" and (options.method or options.groups):
        raise ProvenanceError("--protocol paper has rows of its own, so it takes no --method or --groups.")

    from ..training.evaluation.paper_protocol import paper_protocol_tables
    from ..training.evaluation.protocol import Protocol
    from ..training.tables import read_groups

    groups = read_groups(options.groups) if options.groups else {}
    (training, held_out), weights = photos_from(options), Weights(options.weights_dir, options.trunk_dir)
    if options.protocol == "paper":
        tables = paper_protocol_tables(training, held_out, weights, options.trees, options.seed)
    else:
        methods = [MethodName(name) for name in options.method or ("default", "paper", "oriented-kruskal")]
        tables = Protocol(held_out.all, weights, methods, options.trees, options.seed).tables(groups)
    for title, rows in tables:
        print(f"\n{title}")
        _print_table(rows)


def run_ablations(options: argparse.Namespace) -> None:
    from ..training.evaluation.ablations import ablation_rows
    from ..training.run import Run

    photos, weights = photos_from(options), Weights(options.weights_dir, options.trunk_dir)
    trunks = list(map(TrunkName, options.trunk or [TrunkName.COMPACT]))
    variants = list(map(Variant, options.variant or Variant))
    with tempfile.TemporaryDirectory() as temporary:
        work = work_folder(options.work_dir or Path(temporary), photos, ())
        run = Run(*photos, weights, work, options.seed, options.effort)
        _print_table(list(ablation_rows(run, trunks, variants, options.budget)))


def _print_table(rows: Sequence[Mapping[str, str | float]]) -> None:
    lines = [
        list(rows[0]),
        *([cell if isinstance(cell, str) else f"{cell:.3f}" for cell in row.values()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip(), flush=True)
