"""Rows that stand for a large library.

Their descriptors are drawn from a mixture of Gaussians fitted to real photographs' descriptors, so they
cluster by subject as those do. One filler in ten is in a family of two, and one family in five has a flag.
Every picture is on the list of web copies, and the child in each family is a lesser version with no credit.
"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import faiss
import numpy as np
from django.conf import settings
from django.db import connection
from django.db.models import Model

from django_app.library.models import Picture as Row
from provenance_plugin.engine.core.records import Edit, Placement
from provenance_plugin.engine.core.versions import READER_VERSION
from provenance_plugin.models import Asset, Case, Content, Family, Flag, Picture, Work, WorklistEntry

FIRST_ID = 1000  # below it are the real uploads
_CLUSTERS = 150
_OWN_SHAPE = 0.75  # of each cluster's covariance; the rest is all clusters', as one has too few members
_WITH_FILES = 100_000
_LINEAGE = asdict(Placement("", "", confidence=0.97, edits=(Edit("resave", 80, "JPEG"),)))
_DIGEST = "encode(sha256(({})::text::bytea), 'hex')"
_NAME = "'filler/' || n / 1000 || '/' || n || '.jpg'"
_HEAD = _DIGEST.format("n - n % 20")
_PLACEMENT = f"""CASE WHEN n % 20 < 2 THEN '{json.dumps(_LINEAGE)}'::jsonb || jsonb_build_object(
    'family', {_HEAD}, 'root', {_HEAD},
    'parent', CASE WHEN n % 20 = 1 THEN {_HEAD} END, 'has_children', n % 20 = 0) END"""


def _fill(model: type[Model], ids: range, every: int = 1, **columns: str) -> None:
    """`columns` are SQL expressions of the row's id, `n`. The others get their defaults."""
    blank = model()
    rest = [f for f in model._meta.concrete_fields if f.attname not in columns and not f.primary_key]
    names = ", ".join(map(connection.ops.quote_name, ["id", *columns, *(field.attname for field in rest)]))
    values = ", ".join(["n", *(sql.replace("%", "%%") for sql in columns.values()), *["%s"] * len(rest)])
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({names}) SELECT {values} "
            f"FROM generate_series({ids.start}, {ids.stop - 1}) n WHERE n %% {every} = 0",
            [field.get_db_prep_save(field.pre_save(blank, add=True), connection) for field in rest],
        )
        # Otherwise foreign keys are checked by a plan that was made for a tiny table, and scans it whole.
        cursor.execute(f"ANALYZE {model._meta.db_table}")


def _fill_tables(ids: range, version: str) -> None:
    digest, reader = _DIGEST.format("n"), f"'{READER_VERSION}'"
    _fill(Row, ids, title="'Filler ' || n", file=_NAME)
    _fill(Family, ids, 20)
    _fill(
        Content,
        ids,
        digest=digest,
        fingerprint=digest,
        reader=reader,
        version=f"'{version}'",
        stage="'done'",
        format="'JPEG'",
        declaration="'[[], [], []]'",
        family_id="CASE WHEN n % 20 < 2 THEN n - n % 20 END",
        lineage=_PLACEMENT,
        width="500",
        height="375",
        length="50000 + n % 9973",
        creator="CASE WHEN n % 20 = 0 THEN 'Filler' ELSE '' END",
    )
    _fill(Picture, ids, content_id="n", digest=digest, reader=reader, width="500", height="375")
    _fill(
        Asset,
        ids,
        source="'library.Picture.file'",
        object_id="n",
        object_number="n",
        state="'read'",
        reader=reader,
        name=_NAME,
        stamp="'0@1.0'",
        content_id="n",
        standing="CASE n % 20 WHEN 0 THEN 'original' WHEN 1 THEN 'derivative' ELSE 'alone' END",
    )
    _fill(Case, ids, 100, kind="'protected'", subject_id="n", subject_key="n")
    _fill(Work, ids, 100, case_id="n", asset_id="n", asset_key="n", digest=digest, first_seen_at="now()")
    _fill(
        Flag,
        ids,
        100,
        case_id="n",
        asset_id="n + 1",
        asset_key="n + 1",
        digest=_DIGEST.format("n + 1"),
        work_id="n",
        work_key="n",
        work_digest=digest,
        work_case_id="n",
        relation="'derivative'",
    )


def _fill_worklists(ids: range) -> None:
    lists = {"retire": "= 1", "credits": "= 1", "best": "= 0", "web-copies": "<> 1"}
    with connection.cursor() as cursor:
        for name, place_in_twenty in lists.items():
            reclaimed = "length" if name == "retire" else "0"
            cursor.execute(
                f"INSERT INTO {WorklistEntry._meta.db_table} "
                "(worklist, asset_id, reclaimed, is_exact_twin, outcome) "
                f"SELECT '{name}', id, {reclaimed}, false, 'open' FROM {Content._meta.db_table} "
                f"WHERE id >= {ids.start} AND id < {ids.stop} AND id % 20 {place_in_twenty}"
            )


class Mixture:
    def __init__(self, real: np.ndarray) -> None:
        clustering = faiss.Kmeans(real.shape[1], _CLUSTERS, seed=0, min_points_per_centroid=1)
        clustering.train(real)
        self._labels = clustering.index.search(real, 1)[1][:, 0]
        self._centres = np.asarray(clustering.centroids)
        residuals = real - self._centres[self._labels]
        shared = np.cov(residuals.T)
        self._shapes = {}
        for label in set(self._labels):
            own = residuals[self._labels == label]
            # A cluster of one or two has no spread to speak of.
            mixed = (
                _OWN_SHAPE * own.T @ own / len(own) + (1 - _OWN_SHAPE) * shared if len(own) > 4 else shared
            )
            self._shapes[label] = np.linalg.cholesky(mixed + 1e-8 * np.eye(len(mixed))).astype(np.float32)
        self._rng = np.random.default_rng(0)

    def draw(self, count: int) -> np.ndarray:
        labels = self._rng.choice(self._labels, count)
        vectors = self._rng.standard_normal((count, self._centres.shape[1]), np.float32)
        for label, shape in self._shapes.items():
            vectors[labels == label] = self._centres[label] + vectors[labels == label] @ shape.T
        faiss.normalize_L2(vectors)
        return vectors


def insert(ids: range, vectors: np.ndarray, generation: str, version: str) -> None:
    _fill_tables(ids, version)
    _fill_worklists(ids)
    with connection.cursor() as cursor:
        columns = "provenance_plugin_descriptor (generation_id, picture_id, vector)"
        with cursor.copy(f"COPY {columns} FROM STDIN") as copy:
            for key, vector in zip(ids, vectors.astype(np.float16), strict=True):
                copy.write_row((generation, key, vector.tobytes()))
        cursor.execute("VACUUM ANALYZE")
    for path in _paths(range(ids.start, min(ids.stop, FIRST_ID + _WITH_FILES))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (1, 1))


def _paths(ids: Sequence[int]) -> Iterator[Path]:
    return (Path(settings.MEDIA_ROOT, "filler", str(key // 1000), f"{key}.jpg") for key in ids)
