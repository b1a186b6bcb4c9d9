"""Analyses a folder, and prints as JSON how long each stage took."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

spent: Counter[str] = Counter()


def clock(owner: Any, name: str, stage: str, now: Callable[[], float] = time.perf_counter) -> None:
    work = getattr(owner, name)

    @wraps(work)
    def timed(*args: Any, **kwargs: Any) -> Any:
        start = now()
        try:
            return work(*args, **kwargs)
        finally:
            spent[stage] += now() - start  # type: ignore[assignment]

    setattr(owner, name, timed)


def main() -> None:
    start = time.perf_counter()
    from provenance_plugin.engine import folder, stages
    from provenance_plugin.engine.matching import verifier
    from provenance_plugin.engine.networks.weights import Weights

    clock(folder.FolderLibrary, "read", "describe")
    clock(folder.FolderLibrary, "match", "match")
    clock(stages.Engine, "rebuild", "rebuild")
    parts = {
        "_find_landmarks": "keypoints",
        "find_lead": "registration",
        "view_pair": "pair view",
        "infer": "ST-CCNN",
        "_read_in_full": "evidence",
        "measure": "evidence",
    }
    for name, part in parts.items():
        clock(verifier, name, f"match/{part}", time.thread_time)
    engine = stages.Engine(Weights())
    engine.warm_up()
    ready = time.perf_counter() - start
    folder.analyze_folder(Path(sys.argv[1]), engine)
    print(json.dumps({"start-up": ready, **spent}))


if __name__ == "__main__":
    main()
