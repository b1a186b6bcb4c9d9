"""Rows that stand for a large library.

Their descriptors are drawn from a mixture of Gaussians fitted to real photographs' descriptors, so they
cluster by subject as those do. One filler in ten is in a family of two, and one family in five has a flag.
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

from provenance_plugin.engine.core.records import Edit, Placement

FIRST_ID = 1000  # below it are the real uploads
_CLUSTERS = 150
_OWN_SHAPE = 0.75  # of each cluster's covariance; the rest is all clusters', as one has too few members
_WITH_FILES = 100_000
_JOB = "false, now(), 0, 0, ''"
_JOB_COLUMNS = "urgent, available_at, claims, failures, reason"
_LINEAGE = asdict(Placement("", "", confidence=0.97, edits=(Edit("resave", 80, "JPEG"),)))
_DIGEST = "encode(sha256(({})::text::bytea), 'hex')"
_STATEMENTS = f"""
INSERT INTO library_picture (id, title, file, credit, rights_holder, added_at, imported_from)
  SELECT n, 'Filler ' || n, 'filler/' || n / 1000 || '/' || n || '.jpg', '', '', now(), '' FROM fillers;
INSERT INTO provenance_plugin_family (id) SELECT n FROM fillers WHERE n % 20 = 0;
INSERT INTO provenance_plugin_content (id, {_JOB_COLUMNS}, digest, version, stage, width, height, format,
    capture, credit_line, usage_terms,    declaration, creator, notice, family_id, lineage)
  SELECT n, {_JOB}, {_DIGEST.format("n")}, '<version>', 'done', 500, 375, 'JPEG', '{{}}', '', '',
    '[[], [], []]', '', '', CASE WHEN n % 20 < 2 THEN n - n % 20 END,
    CASE WHEN n % 20 < 2 THEN '{json.dumps(_LINEAGE)}'::jsonb || jsonb_build_object(
      'family', {_DIGEST.format("n - n % 20")}, 'root', {_DIGEST.format("n - n % 20")},
      'parent', CASE WHEN n % 20 = 1 THEN {_DIGEST.format("n - 1")} END, 'has_children', n % 20 = 0) END
  FROM fillers;
INSERT INTO provenance_plugin_asset (id, {_JOB_COLUMNS}, source, object_id, object_number, state, name, stamp,
    content_id, first_seen_at, standing)
  SELECT n, {_JOB}, 'library.Picture.file', n, n, 'read', 'filler/' || n / 1000 || '/' || n || '.jpg',
    '0@1.0', n, now(), CASE n % 20 WHEN 0 THEN 'original' WHEN 1 THEN 'derivative' ELSE 'alone' END
  FROM fillers;
INSERT INTO provenance_plugin_case (id, kind, subject_id, rights_holder, licence_note, found_where, opened_by,
    opened_at)
  SELECT n, 'protected', n, '', '', '', '', now() FROM fillers WHERE n % 100 = 0;
INSERT INTO provenance_plugin_flag (id, case_id, asset_id, work_id, digest, relation, outcome, revision,
    raised_at)
  SELECT n, n, n + 1, n, {_DIGEST.format("n + 1")}, 'derivative', 'open', 1, now() FROM fillers
  WHERE n % 100 = 0;
"""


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
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMP VIEW fillers AS SELECT generate_series({ids.start}, {ids.stop - 1}) n")
        cursor.execute(f"{_STATEMENTS.replace('<version>', version)} DROP VIEW fillers")
        columns = "provenance_plugin_descriptor (generation_id, content_id, vector)"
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
