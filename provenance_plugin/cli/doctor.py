import argparse
from collections.abc import Callable

from ..engine.core.errors import ProvenanceError
from ..engine.networks.weights import Weights
from .options import Commands, add_device_option, add_weights_options


def add_to(commands: Commands) -> None:
    summary = "check this installation: weights, decoders, the GPU and the results"
    parser = commands.add_parser("doctor", help=summary, description=summary)
    add_weights_options(parser)
    add_device_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from ..engine.diagnosis.checks import Diagnosis

    diagnosis = Diagnosis(Weights(options.weights_dir, options.trunk_dir), options.device)
    if failed := [name for name, check in diagnosis.checks() if not _passes(name, check)]:
        raise ProvenanceError(f"these checks failed: {', '.join(failed)}")


def _passes(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok      {name}: {check()}", flush=True)
    except Exception as error:  # A broken library can raise anything, and the other checks must go on.
        print(f"FAILED  {name}: {error if isinstance(error, ProvenanceError) else repr(error)}", flush=True)
        return False
    return True
