import argparse
import shutil
from pathlib import Path

from ..engine.core.errors import ProvenanceError
from ..engine.core.records import EDIT_KINDS, TrunkName, Variant
from ..engine.networks.weights import SHIPPED, Weights
from ..engine.runtime.memory import tune_process
from .options import (
    Commands,
    add_photo_options,
    add_run_options,
    add_trunk_option,
    existing_folder,
    photos_from,
    work_folder,
)

NETWORKS = ("descriptor", "words", "verifier", "lineage", "ranker", "shots", "ink", "regions", "paper")


def add_to(commands: Commands) -> None:
    summary = "train the networks on a folder of photographs"
    parser = commands.add_parser("train", help=summary, description=f"{summary}; run it again to resume")
    parser.add_argument("network", choices=["all", *NETWORKS])
    add_photo_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the weights go")
    add_run_options(parser, "OUT/work")
    parser.add_argument(
        "--fine-tune",
        type=existing_folder,
        nargs="?",
        const=SHIPPED,
        metavar="DIR",
        help="start from these weights, or the shipped ones",
    )
    parser.add_argument("--pairs", type=Path, metavar="CSV", help="labelled pairs for the verifier")
    parser.add_argument(
        "--trunk", choices=list(map(str, TrunkName)), default="compact", help="the verifier's"
    )
    parser.add_argument("--variant", choices=list(map(str, Variant)), default="full", help="the verifier's")
    parser.add_argument(
        "--leave-out",
        action="append",
        default=[],
        choices=EDIT_KINDS,
        help="a kind of edit that the lineage networks are not to see",
    )
    add_trunk_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ..training.checks import train_ink, train_shots
    from ..training.depth import train_paper
    from ..training.descriptor import train_descriptor
    from ..training.lineage import train_lineage
    from ..training.ranker import train_ranker
    from ..training.regions import train_regions
    from ..training.run import Run
    from ..training.tables import read_pairs
    from ..training.verifier import train_verifier
    from ..training.visual_words import train_words

    tune_process()
    if options.variant == Variant.GEOMETRY_ONLY and options.trunk != TrunkName.COMPACT:
        raise ProvenanceError("Only the compact trunk is given the geometry.")
    photos, pairs = photos_from(options), tuple(read_pairs(options.pairs)) if options.pairs else ()
    training = Run(
        *photos,
        Weights(options.out, options.trunk_dir),
        work_folder(options.work_dir or options.out / "work", photos, pairs),
        options.seed,
        options.effort,
        frozenset(options.leave_out),
        Weights(options.fine_tune) if options.fine_tune else None,
    )
    # The result is a whole set of weights, also when only one network is trained.
    options.out.mkdir(parents=True, exist_ok=True)
    for path in (options.fine_tune or SHIPPED).glob("*.safetensors"):
        if not (options.out / path.name).exists():
            shutil.copyfile(path, options.out / path.name)

    trainers = {
        "descriptor": lambda: train_descriptor(training),
        "verifier": lambda: train_verifier(
            training, TrunkName(options.trunk), Variant(options.variant), pairs
        ),
        "lineage": lambda: train_lineage(training),
        "ranker": lambda: train_ranker(training),
        "shots": lambda: train_shots(training),
        "ink": lambda: train_ink(training),
        "regions": lambda: train_regions(training),
        "words": lambda: train_words(training),
        "paper": lambda: train_paper(training),
    }
    for name in NETWORKS if options.network == "all" else [options.network]:
        figures = ", ".join(f"{figure} {value:.3f}" for figure, value in trainers[name]().items())
        print(f"{name}, on held-out photographs: {figures}", flush=True)
