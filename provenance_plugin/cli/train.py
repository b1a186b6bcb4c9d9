import argparse
from pathlib import Path

from ..engine.networks.weights import NETWORKS, Weights
from .options import Commands, add_trunk_option, existing_folder


def add_to(commands: Commands) -> None:
    summary = "train the networks on a folder of photographs"
    parser = commands.add_parser("train", help=summary, description=f"{summary}; run it again to resume")
    parser.add_argument("network", choices=["all", *NETWORKS])
    parser.add_argument("photos", type=existing_folder, metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the weights go")
    parser.add_argument(
        "--work-dir", type=Path, metavar="DIR", help="simulated data and checkpoints (default: OUT/work)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--effort", type=float, default=1, help="scales the amount of data and of training (default: 1)"
    )
    for name, meaning in {
        "--same-scene": "each hold one scene in several shots",
        "--same-subject": "each hold one thing in different photographs",
        "--cross-band": "each hold one view in several spectral bands",
        "--exclude": "are not to be used",
    }.items():
        parser.add_argument(
            name, action="append", default=[], metavar="GLOB", help=f"subfolders that {meaning}"
        )
    add_trunk_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ..training.descriptor import train_descriptor
    from ..training.lineage import train_lineage
    from ..training.photos import split_photos
    from ..training.run import Run
    from ..training.verifier import train_verifier

    photos = split_photos(
        options.photos, options.same_scene, options.same_subject, options.cross_band, options.exclude
    )
    work = options.work_dir or options.out / "work"
    training = Run(*photos, Weights(options.out, options.trunk_dir), work, options.seed, options.effort)
    trainers = {"descriptor": train_descriptor, "verifier": train_verifier, "lineage": train_lineage}
    for name in NETWORKS if options.network == "all" else [options.network]:
        figures = ", ".join(f"{figure} {value:.3f}" for figure, value in trainers[name](training).items())
        print(f"{name}, on held-out photographs: {figures}", flush=True)
