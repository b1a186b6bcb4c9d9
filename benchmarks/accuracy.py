"""Analyses each case in a folder, and has a scorer compare the result with the case's truth.

A case is a folder with `images/` and `truth.json`. Where the truth lists edits, this also reports how
often ours name them rightly on the edges that we got right.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from provenance_plugin.engine.core.records import MethodName
from provenance_plugin.engine.folder import analyze_folder
from provenance_plugin.engine.networks.weights import SHIPPED, Weights
from provenance_plugin.engine.result import as_json
from provenance_plugin.engine.stages import Engine

# Each group's names in a truth file, and ours.
EDIT_GROUPS = {
    "crop": ({"crop", "hard-crop", "straighten"}, {"crop"}),
    "scale": ({"downscale", "upscale"}, {"downscale", "upscale"}),
    "mirror": ({"mirror"}, {"mirror"}),
    "overlay": ({"caption", "watermark"}, {"overlay"}),
    "colour": ({"colour", "greyscale", "tone", "gamma", "brightness"}, {"colour", "greyscale", "tone"}),
}


def edit_figures(truth: dict[str, Any], result: dict[str, Any]) -> str:
    edges = [
        (set(truth[image["path"]]["edits"]), set(image["edits"]))
        for image in result["images"]
        if image["parent"] and image["parent"] == truth[image["path"]].get("parent")
    ]
    figures = []
    for group, (theirs, ours) in EDIT_GROUPS.items():
        answers = [(bool(true & theirs), bool(found & ours)) for true, found in edges]
        if made := sum(true for true, _ in answers):
            named, wrongly = answers.count((True, True)), answers.count((False, True))
            figures.append(f"{group} {named}/{made} (+{wrongly} wrongly)")
    return ", ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", help="a program that is called with the truth and the result")
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--method", type=MethodName, default=MethodName.DEFAULT)
    parser.add_argument("--weights-dir", type=Path, default=SHIPPED)
    options = parser.parse_args()
    for case in options.cases:
        engine = Engine(Weights(options.weights_dir), options.method)
        result = as_json(analyze_folder(case / "images", engine)[0])
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(result, file)
            file.flush()
            scores = subprocess.check_output([options.scorer, case / "truth.json", file.name], text=True)
        print(f"{case.name}: {scores.strip()}", flush=True)
        if edits := edit_figures(json.loads((case / "truth.json").read_text()), result):
            print(f"  edits named: {edits}", flush=True)


if __name__ == "__main__":
    main()
