"""Where a file from outside would stand if it were taken in. Nothing of it is stored."""

from collections.abc import Collection, Sequence
from itertools import islice

from ..engine.core.kinship import Placements
from ..engine.core.library import Candidate, PictureCache, PictureFile, pair_of
from ..engine.core.records import Digest, Picture, Verdict
from ..engine.core.worklists import Holding, trees_of
from ..engine.retrieval.describer import vector_of
from ..engine.stages import Engine
from .forests import Forests
from .library import DatabaseLibrary, ids_of
from .reach import groups_around

_MOST_COMPARED = 16  # as many relatives as an upload meets


def forests_with(
    visitor: PictureFile,
    pictures: Sequence[Picture],
    verdicts: Sequence[Verdict],
    copies: Collection[Digest],
    engine: Engine,
    library: DatabaseLibrary,
) -> Placements:
    """`pictures` and `verdicts` are a search's, which stopped at one of the `copies` in each tree."""
    forests = Forests(set().union(*groups_around(ids_of(copies).values())), engine, library)
    own, met = visitor.picture, {(verdict.a, verdict.b) for verdict in verdicts}
    candidates = {
        pair: Candidate(similarity, is_nearest=True)
        for other, similarity in ([] if own.is_cover else _rivals(own, copies, forests))
        if (pair := pair_of(own.digest, other)) not in met
    }
    try:
        further = library.despite_lost_files(
            lambda: engine.verify(candidates, PictureCache(library, visitor))
        )
    finally:
        engine.forget(own.digest)
    return forests.with_visitor(pictures, [*verdicts, *further.values()])


def _rivals(own: Picture, copies: Collection[Digest], forests: Forests) -> list[tuple[Digest, float]]:
    """Versions in those trees, with their similarity: the best, the root, and then the most alike."""
    before, wholes = forests.before, forests.wholes()
    roots = {before[digest].root for digest in copies if digest in before}
    members = [whole for whole in wholes if before[whole.digest].root in roots and not whole.is_cover]
    similarities = {whole.digest: float(vector_of(own) @ vector_of(whole)) for whole in members}
    trees = trees_of((Holding(0, whole.file, whole.size, None) for whole in members), before)
    foremost = roots | {tree.best.file.digest for tree in trees}
    ranked = sorted(similarities.items(), key=lambda item: (item[0] not in foremost, -item[1]))
    return list(islice((item for item in ranked if item[0] != own.digest), _MOST_COMPARED))
