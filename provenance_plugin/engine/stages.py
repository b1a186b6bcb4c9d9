"""The three stages that the command line and the workers both drive: describe, match, rebuild."""

from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from itertools import chain, islice
from typing import BinaryIO

import torch
from cachetools import LRUCache

from .core.errors import FileChanged, UnreadablePicture
from .core.kinship import Placements
from .core.library import Candidate, Candidates, Library, Opener, Pair, PictureCache, PictureFile
from .core.records import (
    JOINS_A_TREE,
    CorrectionRule,
    DeviceChoice,
    Digest,
    MethodName,
    PartBatch,
    Picture,
    Placement,
    Verdict,
)
from .defaults import default_stages
from .lineage.forest import rebuild_forests
from .lineage.methods import load_method
from .media.files import digest_of
from .media.formats import check_header
from .media.parts import parts_of_sheet
from .media.read import Reading, read, sheet_batches
from .networks.weights import Weights
from .protocols import Stages
from .retrieval.describer import vector_of
from .retrieval.other_files import OtherFiles
from .runtime.device import CPU, best_device
from .verification.moments import at_the_right_moment

# Pairs between two rebuilds. About one for each file is best, as each rebuild spares many of the rest.
_FEWEST_FOLLOWED_UP, _MOST_FOLLOWED_UP = 256, 1500
_REMEMBERED_MISSES = 200_000  # by their hashes, to save memory


class Engine:
    """Runs the stages that it is given or, with none, those that Provenance ships."""

    def __init__(
        self,
        weights: Weights,
        method: MethodName = MethodName.DEFAULT,
        stages: Stages | None = None,
        device: DeviceChoice = DeviceChoice.AUTO,
    ) -> None:
        self.version = weights.version(method)
        self.device = best_device(device)
        self.stages = stages or default_stages(weights, self.device)
        self.threads = self.stages.threads
        self._method = cache(partial(load_method, method, weights))
        # Pairs without a verdict are not stored, but each comes up twice: once from either side.
        self._hopeless: LRUCache[int, bool] = LRUCache(_REMEMBERED_MISSES)

    def where_it_runs(self) -> str:
        if self.device == CPU:
            return "Every stage runs on the CPU."
        return (
            "Describing, visual words, the search for neighbours and ST-CCNN "
            f"run on {torch.cuda.get_device_name()}. "
            "Decoding, keypoints, registration, pair evidence and lineage run on the CPU."
        )

    def warm_up(self) -> None:
        """Load now what would otherwise delay the first family."""
        self._method()
        self.stages.verifier.warm_up()

    def forget(self, digest: Digest) -> None:
        """Drops what the stages remember of a picture."""
        self.stages.registrar.forget(digest)
        self.stages.verifier.forget(digest)

    def describe(
        self, files: Sequence[Opener], known: Callable[[set[Digest]], Collection[Digest]]
    ) -> tuple[list[Digest | Exception], list[Picture]]:
        """Each file's digest, or the error that it alone met; and the pictures of each digest not `known`.

        A still gives its whole picture and then its parts. A long file gives its cover: see `describe_parts`.
        """
        with ExitStack() as stack:

            def open_and_hash(open_file: Opener) -> tuple[Digest, BinaryIO]:
                file = stack.enter_context(open_file())
                check_header(file)
                return digest_of(file), file

            opened = list(self.threads.map(partial(_or_error, open_and_hash), files))
            distinct = dict(item for item in opened if not isinstance(item, Exception))
            new = sorted(distinct.keys() - set(known(set(distinct))))
            readings = list(self.threads.map(lambda digest: _or_error(read, distinct[digest], digest), new))

        errors = {
            digest: item for digest, item in zip(new, readings, strict=True) if isinstance(item, Exception)
        }
        outcomes = [item if isinstance(item, Exception) else errors.get(item[0], item[0]) for item in opened]
        sound = [item for item in readings if isinstance(item, Reading)]
        covers = [reading.cover for reading in sound if reading.cover]
        reduced = [item for reading in sound for item in reading.pictures]
        return outcomes, covers + self.stages.describer.pictures(reduced)

    def describe_parts(self, cover: PictureFile, start: float = 0) -> Generator[PartBatch]:
        """A long file's pictures, about a second's work at a time. The file stays open in between."""
        info = cover.picture.file
        assert cover.open
        with cover.open() as file, suppress(UnreadablePicture):
            if digest_of(file) != info.digest:
                raise FileChanged(info.digest)
            for sheets, resume_at in sheet_batches(file, info.encoding.format, start):
                parts = chain(*self.threads.map(partial(parts_of_sheet, info), sheets))
                distinct = {part.picture.digest: part for part in parts}  # a page can hold two at one place
                yield PartBatch(self.stages.describer.pictures(list(distinct.values())), float(resume_at))

    def match(self, pictures: Sequence[Picture], library: Library) -> list[Verdict]:
        """The new verdicts between these pictures and their neighbours. They must be in the index already."""
        shortlists = self._shortlists(pictures, library)
        new: dict[Pair, Verdict] = {}
        files = PictureCache(library)
        while asked := [(shortlist, pairs) for shortlist in shortlists if (pairs := shortlist.next_pairs())]:
            # Sorted, so that a pair counts as nearest if it is for either of its pictures.
            offered = sorted(
                (item for _, pairs in asked for item in pairs.items()),
                key=lambda item: (item[1].is_nearest, item[1].is_voted),
            )
            candidates = {
                pair: candidate
                for pair, candidate in offered
                if pair not in new and not self._was_hopeless(pair, candidate)
            }
            stored = library.verdicts(candidates)
            new |= self.verify({pair: candidates[pair] for pair in candidates if pair not in stored}, files)
            for shortlist, pairs in asked:
                for pair in pairs:
                    shortlist.record(pair, new.get(pair) or stored.get(pair))
        return list(new.values())

    def search(
        self, visitor: PictureFile, library: Library, tree_of: Callable[[Digest], Digest]
    ) -> list[Verdict]:
        """The best verdict in each tree that resembles a picture from outside, of which nothing is kept.

        One file speaks for its tree, so each tree is asked until one of its files matches.
        """
        digest = visitor.picture.digest
        if visitor.picture.is_cover:
            return []
        (shortlist,) = self._shortlists([visitor.picture], library)
        files = PictureCache(library, visitor)
        best: dict[Digest, Verdict] = {}

        def tree_in(pair: Pair) -> Digest:
            return tree_of(pair[pair[0] == digest])

        def is_open(pair: Pair) -> bool:
            return tree_in(pair) not in best or best[tree_in(pair)].derivative < JOINS_A_TREE

        try:
            while candidates := shortlist.next_pairs():
                waiting = list(candidates)
                while waiting := list(filter(is_open, waiting)):
                    pairs = list({tree_in(pair): pair for pair in reversed(waiting)}.values())
                    waiting = [pair for pair in waiting if pair not in pairs]
                    verdicts = self._compare({pair: candidates[pair] for pair in pairs}, files)
                    related = {tree_in(pair): v for pair, v in verdicts.items() if v and v.related}
                    for tree, verdict in related.items():
                        best[tree] = max(best.get(tree, verdict), verdict, key=lambda v: v.derivative)
                    for pair in pairs:
                        shortlist.record(pair, related.get(tree_in(pair)))
        finally:
            self.forget(digest)
        return [
            verdict
            for verdict in best.values()
            if verdict.derivative >= JOINS_A_TREE
            or not any(files[end].picture.is_part for end in (verdict.a, verdict.b))
        ]

    def _shortlists(self, pictures: Sequence[Picture], library: Library) -> list[OtherFiles]:
        matched = [picture for picture in pictures if not picture.is_cover]
        shortlists = (
            self.stages.retriever.shortlists(matched, library, self.stages.extractor) if matched else []
        )
        return list(map(OtherFiles, matched, shortlists, strict=True))

    def rebuild(
        self,
        pictures: Sequence[Picture],
        verdicts: Sequence[Verdict],
        corrections: Sequence[CorrectionRule] = (),
    ) -> dict[Digest, Placement]:
        """A placement for each whole picture.

        `pictures` must hold everything that is related to any of them, and all the parts of each file, which
        need no previews or descriptors. `verdicts` and `corrections` are all those between them.
        """
        return rebuild_forests(self._method, pictures, verdicts, corrections)

    def follow_up(
        self,
        pictures: Sequence[Picture],
        verdicts: Sequence[Verdict],
        placements: Placements,
        library: Library,
    ) -> list[Verdict]:
        """Some new verdicts that a rebuild's result calls for. Rebuild with them, until there are none."""
        by_digest = {picture.digest: picture for picture in pictures}
        met = {(verdict.a, verdict.b): verdict for verdict in verdicts}
        candidates = (
            ((a, b), Candidate(float(vector_of(by_digest[a]) @ vector_of(by_digest[b])), is_nearest=False))
            for a, b in dict.fromkeys(self.stages.follow_up.pairs(by_digest, placements, met))
            if (a, b) not in met and not (by_digest[a].is_cover or by_digest[b].is_cover)
        )
        most = min(max(len(pictures), _FEWEST_FOLLOWED_UP), _MOST_FOLLOWED_UP)
        batch = dict(islice((item for item in candidates if not self._was_hopeless(*item)), most))
        return list(self.verify(batch, PictureCache(library)).values()) if batch else []

    def verify(self, candidates: Candidates, files: PictureCache) -> dict[Pair, Verdict]:
        """Pairs that cannot be registered at all get no verdict."""
        verdicts = self._compare(candidates, files)
        self._hopeless.update(
            (hash(pair), candidates[pair].is_nearest) for pair in verdicts if not verdicts[pair]
        )
        return {pair: verdict for pair, verdict in verdicts.items() if verdict}

    def _compare(self, candidates: Candidates, files: PictureCache) -> dict[Pair, Verdict | None]:
        """None for a pair that cannot be registered at all; nothing for one that is no longer held."""
        verdicts = self._judge(candidates, files)
        return verdicts | at_the_right_moment(candidates, verdicts, files, self._judge)

    def _judge(self, candidates: Candidates, files: PictureCache) -> dict[Pair, Verdict | None]:
        verdicts: dict[Pair, Verdict | None] = {
            pair: Verdict(*pair, derivative=1, same_scene=0, identical=True)
            for pair in self.stages.verifier.identical(candidates, files)
        }
        others = {pair: candidates[pair] for pair in candidates if pair not in verdicts}
        for views in self.stages.registrar.register(others, files, self.stages.extractor):
            judged = self.stages.verifier.verify({pair: view for pair, view in views.items() if view}, files)
            verdicts |= dict.fromkeys(views) | {(verdict.a, verdict.b): verdict for verdict in judged}
        return verdicts

    def _was_hopeless(self, pair: Pair, candidate: Candidate) -> bool:
        """A pair that failed as a distant neighbour is tried again, harder, if it comes up as the nearest."""
        return self._hopeless.get(hash(pair), -1) >= candidate.is_nearest


def _or_error[T](work: Callable[..., T], *arguments: object) -> T | Exception:
    try:
        return work(*arguments)
    except Exception as error:  # storages and decoders raise all sorts, and the batch must go on
        return error
