"""The `provenance` command. Each subcommand imports the engine only when it runs, so that --help is quick."""

import argparse
import sys
from collections.abc import Sequence

from ..engine.core.errors import ProvenanceError
from . import analyze, doctor, evaluate, train, worklists


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="provenance", description="Finds which picture was made from which, and how."
    )
    commands = parser.add_subparsers(title="commands", required=True)
    for command in (analyze, worklists, doctor, evaluate, train):
        command.add_to(commands)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (ProvenanceError, OSError) as error:
        print(f"provenance: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
