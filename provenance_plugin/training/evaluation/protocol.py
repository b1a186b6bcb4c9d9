"""The phylogeny paper's experiments (its Tables II to V), for each method side by side.

Unlike the paper, we shuffle the files, and count false ancestor links as well as missed ones.
`paper_protocol` measures what those differences are worth.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from ...engine.core.records import Digest, MethodName, Picture, Verdict
from ...engine.folder import FolderLibrary
from ...engine.lineage.arborescence import best_parents, marginals
from ...engine.lineage.forest import rebuild_forests
from ...engine.lineage.methods import load_method
from ...engine.lineage.methods.paper import clustering_features
from ...engine.lineage.methods.spectral import spectral_clusters
from ...engine.lineage.tree import measured_edges
from ...engine.networks.weights import Weights
from ...engine.stages import Engine
from ..captures import another_shot
from ..chance import pick
from ..photos import load_photo
from ..recipes import EVERYDAY, KIND_OF, TABLE_GEOMETRIC, TABLE_PHOTOMETRIC, Recipe
from ..trees import PAPER_SHAPES, Tree, any_shape, paper_sized, paper_tree

Parents = Mapping[Digest, Digest | None]
Row = dict[str, str | float]
TABLE_I: Recipe = {**TABLE_PHOTOMETRIC, **TABLE_GEOMETRIC}
_FOREST = (5, 10, 15)  # the files in each of its trees
_KINDS_BEYOND_TABLE_I = ("colour", "sharpen", "overlay", "retouch")


@dataclass(frozen=True)
class _Case:
    pictures: list[Picture]  # in the order of their digests, which shuffles them
    verdicts: list[Verdict]
    trees: list[Parents]  # the truth


class Protocol:
    def __init__(
        self, photos: Sequence[Path], weights: Weights, methods: Sequence[MethodName], trees: int, seed: int
    ) -> None:
        self._photos, self._count = photos, trees
        self._engine = Engine(weights)
        self._methods = {name: load_method(name, weights) for name in methods}
        self._rng = np.random.default_rng(seed)

    def tables(self, groups: Mapping[Path, str]) -> Iterator[tuple[str, list[Row]]]:
        recipes = {"photometric": TABLE_PHOTOMETRIC, "geometric": TABLE_GEOMETRIC}
        yield (
            "Table II: five files, grouping given",
            [
                row
                for edits, recipe in recipes.items()
                for name, shape in PAPER_SHAPES.items()
                for row in self._trees(f"{edits}, shape {name}", self._photos, recipe, shape)
            ],
        )
        beyond = []
        for kind in _KINDS_BEYOND_TABLE_I:
            recipe = {edit: 1 for edit in EVERYDAY if KIND_OF.get(edit) == kind}
            beyond += self._trees(f"{kind} only", self._photos, recipe, 5)
        yield (
            "Table III: other edits and sizes, grouping given",
            beyond + self._trees("ten files", self._photos, TABLE_I, 10),
        )
        forests = [self._forest() for _ in tqdm(range(max(1, self._count // 4)), "Forests", leave=False)]
        yield "Table IV: clusters that each true tree falls into", self._clusters(forests)
        yield "Table V: forests of 5, 10 and 15 files, grouping included", self._forests(forests)
        if groups:
            members = {
                name: [photo for photo in groups if groups[photo] == name]
                for name in sorted(set(groups.values()))
            }
            yield (
                "By group: ten files, grouping given",
                [row for name, photos in members.items() for row in self._trees(name, photos, TABLE_I, 10)],
            )

    def _trees(
        self, title: str, photos: Sequence[Path], recipe: Recipe, shape: Sequence[int] | int
    ) -> list[Row]:
        figures = defaultdict(list)
        for _ in tqdm(range(self._count), title, leave=False):
            case = self._case([self._tree(load_photo(pick(self._rng, photos)), recipe, shape)])
            digests, truth = [picture.digest for picture in case.pictures], case.trees[0]
            if len(digests) < 2:
                continue
            evidence = measured_edges(case.pictures, case.verdicts)
            for name, method in self._methods.items():
                scores = method.score(case.pictures, evidence)
                edges = np.where(np.eye(len(digests)), -np.inf, scores.edges.clip(min=-15))
                found = {
                    digests[child]: None if parent is None else digests[parent]
                    for child, parent in enumerate(best_parents(edges, scores.roots))
                }
                likeliest = np.argsort(
                    -(marginals(edges, scores.roots)[1] if scores.calibrated else scores.roots)
                )
                at_rank_2 = any(truth[digests[index]] is None for index in likeliest[:2])
                figures[name].append({**_lineage_figures(truth, found), "rank-2 roots": at_rank_2})
        return [mean_row(title, name, rows) for name, rows in figures.items()]

    def _tree(
        self, photo: Image.Image, recipe: Recipe, shape: Sequence[int] | int, bleed: float | None = None
    ) -> Tree:
        parents = any_shape(shape, self._rng) if isinstance(shape, int) else shape
        return paper_tree(paper_sized(photo, self._rng, bleed), parents, recipe, self._rng)

    def _forest(self) -> _Case:
        photo = load_photo(pick(self._rng, self._photos))
        return self._case(
            [self._tree(another_shot(photo, self._rng), TABLE_I, files, bleed=0.2) for files in _FOREST]
        )

    def _case(self, trees: Sequence[Tree]) -> _Case:
        library = FolderLibrary(self._engine)
        truths: list[Parents] = []
        for tree in trees:
            digests = library.read(
                {str(index): partial(io.BytesIO, file) for index, file in enumerate(tree.files)}
            )[0]
            truth: dict[Digest, Digest | None] = {}
            for index, parent in enumerate(tree.parents):  # an edit that changed nothing leaves one file
                truth.setdefault(digests[str(index)], digests.get(str(parent)))
            truths.append(truth)
        pictures = [file.picture for file in library.fetch(sorted(library.held)).values()]
        return _Case(pictures, self._engine.match(pictures, library), truths)

    def _clusters(self, forests: Sequence[_Case]) -> list[Row]:
        figures = defaultdict(list)
        for case in forests:
            features = clustering_features(case.pictures)
            placements = self._engine.rebuild(case.pictures, case.verdicts)
            digests = [picture.digest for picture in case.pictures]
            groupings = {
                "conventional spectral": spectral_clusters(features, locally_scaled=False),
                "locally scaled spectral": spectral_clusters(features),
                "default": [digests.index(placements[digest].root) for digest in digests],
            }
            for name, labels in groupings.items():
                for number, truth in enumerate(case.trees):
                    ours = Counter(
                        label for digest, label in zip(digests, labels, strict=True) if digest in truth
                    )
                    main, count = ours.most_common(1)[0]
                    row = {
                        "clusters": len(ours),
                        "recall": count / len(truth),
                        "precision": count / labels.count(main),
                    }
                    figures[f"{5 * (number + 1)} files", name].append(row)
        return [
            mean_row(*key, figures[key]) for key in sorted(figures, key=lambda key: int(key[0].split()[0]))
        ]

    def _forests(self, forests: Sequence[_Case]) -> list[Row]:
        figures = defaultdict(list)
        for case in forests:
            for name in self._methods:
                placements = rebuild_forests(
                    partial(self._methods.__getitem__, name), case.pictures, case.verdicts, ()
                )
                found = {digest: place.parent or place.stand_in for digest, place in placements.items()}
                for number, truth in enumerate(case.trees):
                    figures[5 * (number + 1), name].append(_lineage_figures(truth, found))
        return [mean_row(f"{files} files", name, figures[files, name]) for files, name in sorted(figures)]


def _ancestors[T](parents: Mapping[T, T | None], file: T) -> list[T]:
    line = [file]
    while (parent := parents[line[-1]]) is not None:
        line.append(parent)
    return line[1:]


def ancestor_links[T](parents: Mapping[T, T | None], files: Iterable[T]) -> set[tuple[T, T]]:
    return {(older, file) for file in files for older in _ancestors(parents, file)}


def link_figures[T](true: set[tuple[T, T]], found: set[tuple[T, T]]) -> dict[str, float]:
    """The first is the paper's "reconstruction accuracy"."""
    return {
        "ancestry": len(true & found) / len(true),
        "ancestry precision": len(true & found) / max(len(found), 1),
    }


def _lineage_figures(truth: Parents, found: Parents) -> dict[str, float]:
    top, files = Counter([digest, *_ancestors(found, digest)][-1] for digest in truth).most_common(1)[0]
    return {
        "roots": files > len(truth) / 2 and top in truth and truth[top] is None,
        "parents": float(np.mean([found[digest] == parent for digest, parent in truth.items() if parent])),
        **link_figures(ancestor_links(truth, truth), ancestor_links(found, truth)),
    }


def mean_row(case: str, method: str, rows: Sequence[Mapping[str, float]]) -> Row:
    return {
        "case": case,
        "method": method,
        **{name: float(np.mean([row[name] for row in rows])) for name in rows[0]},
    }
