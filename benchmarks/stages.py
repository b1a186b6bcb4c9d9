"""Analyses a folder, and prints as JSON how long each stage took."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

_PARTS = {
    "extract_features": "match/keypoints",
    "_register_pairs": "match/registration",
    "view_previews": "match/pair view",
    "find_shared_region": "match/regions",
}
spent: Counter[str] = Counter()


def clock(owner: Any, name: str, stage_of: Callable[..., str | None]) -> None:
    work = getattr(owner, name)

    @wraps(work)
    def timed(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        try:
            return work(*args, **kwargs)
        finally:
            if stage := stage_of(*args):
                spent[stage] += time.perf_counter() - start  # type: ignore[assignment]

    setattr(owner, name, timed)


def main() -> None:
    start = time.perf_counter()
    from provenance_plugin.engine import folder, stages
    from provenance_plugin.engine.networks.stccnn import STCCNN
    from provenance_plugin.engine.networks.weights import Weights
    from provenance_plugin.engine.retrieval import keypoint_index, visual_words
    from provenance_plugin.engine.runtime import device, subprocesses
    from provenance_plugin.engine.verification import pixel_checks

    clock(folder.FolderLibrary, "read", lambda *_: "describe")
    clock(folder.FolderLibrary, "match", lambda *_: "match")
    clock(stages.Engine, "follow_up", lambda *_: "match")
    clock(stages.Engine, "rebuild", lambda *_: "rebuild")
    # These run in threads, one to a core.
    clock(subprocesses.Subprocesses, "call", lambda _, work, *__: _PARTS.get(work.__name__))
    clock(device, "infer", lambda network, *_: "match/ST-CCNN" if isinstance(network, STCCNN) else None)
    clock(keypoint_index.KeypointIndex, "votes", lambda *_: "match/votes")
    clock(visual_words.Vocabulary, "postings", lambda *_: "match/votes")
    clock(pixel_checks.PixelChecks, "apply", lambda *_: "match/evidence")
    engine = stages.Engine(Weights())
    engine.warm_up()
    ready = time.perf_counter() - start
    folder.analyze_folder(Path(sys.argv[1]), engine)
    print(json.dumps({"start-up": ready, **spent}))


if __name__ == "__main__":
    main()
