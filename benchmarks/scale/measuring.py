import io
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import faiss
import numpy as np
from django.contrib.auth.models import Permission, User
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.db.models.signals import post_save
from django.test import Client
from PIL import Image

from django_app.library.models import Picture as Row
from provenance_plugin import api
from provenance_plugin.engine.core.records import Picture
from provenance_plugin.engine.core.worklists import Worklist
from provenance_plugin.engine.folder import FolderLibrary, opener_for
from provenance_plugin.engine.registration.features import extract_features
from provenance_plugin.engine.registration.keypoints import Detail
from provenance_plugin.engine.retrieval.index import vectors_of
from provenance_plugin.models import Asset, Content, Flag, Preview, SnapshotPart
from provenance_plugin.queue import hooks
from provenance_plugin.services.visibility import AssetVisibility
from provenance_plugin.services.worklists.listing import Listing
from provenance_plugin.worker.library import ids_of
from provenance_plugin.worker.loop import Worker

from .. import inputs
from ..servers import wait_for
from ..timing import run, say, say_spread, seconds, slow_end
from . import filler

_PAIRS = 1000
_FAMILIES = 4
_EXAMINED = 3  # neighbours that a shortlist tries
_LARGEST_RESCAN = 100_000


class Bench:
    def __init__(self, photos: Sequence[Path], work: Path) -> None:
        call_command("migrate", verbosity=0)
        self.worker = Worker()
        files = sorted(inputs.folder_of(inputs.copies, 4 * _PAIRS, photos, work).iterdir())
        pictures = self._describe(files)
        self.originals, self.others = pictures[:_PAIRS], pictures[_PAIRS : 3 * _PAIRS]
        self.copies = pictures[3 * _PAIRS :]
        self.mixture = filler.Mixture(_vectors(self.others))
        self.exact = faiss.IndexFlatIP(_vectors(self.copies).shape[1])

        camera = sorted(
            inputs.folder_of(inputs.camera_families, 15 * _FAMILIES, photos[:_PAIRS], work).iterdir()
        )
        self.newcomers = [camera[15 * family + at] for at in range(10, 15) for family in range(_FAMILIES)]
        self.held = [_upload(path) for path in camera if path not in self.newcomers]
        while self.worker.step():
            pass
        self.client = Client(SERVER_NAME="localhost")
        self.client.force_login(User.objects.create_superuser("benchmark"))
        user = User.objects.create_user("archivist", is_staff=True)
        rights = ["view_picture", "view_lineage", "correct_lineage"]
        user.user_permissions.set(Permission.objects.filter(codename__in=rights))
        self.archivist = Client(SERVER_NAME="localhost")
        self.archivist.force_login(user)

    def _describe(self, paths: Sequence[Path]) -> list[Picture]:
        library = FolderLibrary(self.worker.engine)
        digests: dict[str, str] = {}
        for start in range(0, len(paths), 100):
            digests |= library.read({str(path): opener_for(path) for path in paths[start : start + 100]})[0]
        return [library.held[digests[str(path)]].picture for path in paths]

    def compare_filler_with_real(self) -> None:
        queries = _vectors(self.originals)
        for name, rest in {
            "real": _vectors(self.others),
            "filler": self.mixture.draw(len(self.others)),
        }.items():
            first, sixteenth = np.median(np.sort(queries @ rest.T)[:, [-1, -16]], 0)
            say(
                f"similarity of a real picture's 1st and 16th neighbours among {len(rest)} {name}",
                f"{first:.2f}, {sixteenth:.2f}",
            )

    def grow_to(self, size: int) -> None:
        start = self.exact.ntotal
        vectors = self.mixture.draw(size - start)
        if not start:
            vectors[:_PAIRS] = _vectors(self.originals)
        self.exact.add(vectors)
        library = self.worker.library
        filler.insert(
            range(filler.FIRST_ID + start, filler.FIRST_ID + size),
            vectors,
            library.generation,
            library.version,
        )
        SnapshotPart.objects.all().delete()

    def time_index(self) -> None:
        for title in ("with no snapshot", "from any snapshot"):
            elapsed, before, after = map(
                float, run(sys.executable, "-m", "benchmarks.scale.starting").output.split()
            )
            say(
                f"a worker starts {title}",
                f"{elapsed:.1f} s; {before:.0f} MB, and {after:.0f} MB with its index",
            )
        self.worker = Worker()
        library = self.worker.library
        library.catch_up()
        say_spread(
            "an index search", [seconds(partial(library.neighbours, [copy])) for copy in self.copies[:200]]
        )
        by_exact = [
            at in row for at, row in enumerate(self.exact.search(_vectors(self.copies), _EXAMINED)[1])
        ]
        digests = dict(
            Content.objects.filter(pk__range=(filler.FIRST_ID, filler.FIRST_ID + _PAIRS)).values_list(
                "pk", "digest"
            )
        )
        by_ours = []
        for at, copy in enumerate(self.copies):
            (near,) = library.neighbours([copy])
            by_ours.append(
                digests[filler.FIRST_ID + at] in sorted(near, key=lambda digest: -near[digest])[:_EXAMINED]
            )
        both = sum(map(min, by_exact, by_ours, strict=True))
        say(
            f"disguised copies whose original is in the top {_EXAMINED}",
            f"exact search {sum(by_exact)} of {_PAIRS}; of those, ours {both}",
        )

    def time_uploads_and_searches(self) -> None:
        self._give_previews_to_neighbours()
        command = [sys.executable, "manage.py", "provenance_worker"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
            try:
                assert worker.stdout and worker.stdout.readline()
                hook, shown = zip(*map(self._time_upload, self.newcomers), strict=True)
                say_spread("added to the upload request", hook)
                say_spread("upload to lineage shown, 12 megapixels joining ten", shown)
                for title, paths in {"12 megapixels": self.newcomers, "500 px": self.small_queries}.items():
                    say_spread(
                        f"search by picture, {title}",
                        [seconds(partial(api.search, io.BytesIO(path.read_bytes()))) for path in paths],
                    )
            finally:
                worker.terminate()

    def _give_previews_to_neighbours(self) -> None:
        """A million previews would fill the disk, so only those that will be looked at get one."""
        self.small_queries = []
        for path in self.newcomers:
            small = path.parents[1] / f"small-{path.name}"
            if not small.exists():
                with Image.open(path) as image:
                    image.reduce(8).save(small)
            self.small_queries.append(small)
        near = self.worker.library.neighbours(self._describe([*self.newcomers, *self.small_queries]))
        ids = ids_of({digest for row in near for digest in row}).values()
        previews = (
            Preview(picture_id=key, jpeg=other.preview) for key, other in zip(ids, cycle(self.others))
        )
        Preview.objects.bulk_create(previews, ignore_conflicts=True)

    def _time_upload(self, path: Path) -> tuple[float, float]:
        row = _upload(path)
        start = time.perf_counter()
        asset = Asset.objects.filter(source="library.Picture.file", object_id=str(row.pk))
        while not asset.filter(standing="derivative").exists():
            time.sleep(0.02)
        self._get(f"/admin/library/picture/{row.pk}/change/")
        shown = time.perf_counter() - start
        hook = seconds(partial(hooks.on_change, row, "default", signal=post_save))
        row.delete()
        wait_for(lambda: not (asset.exists() or Content.objects.unfinished().exists()))
        return hook, shown

    def time_pages(self) -> None:
        asset, other = (api.lineage(row.file).asset for row in self.held[1:3])
        family, flag = api.lineage(self.held[1].file).family_id, Flag.objects.latest("pk")
        ours = (
            f"family/ family/{family}/ family/{family}/export/ correction/ case/ case/{flag.case_id}/ "
            "asset/ asset/?standing=original asset/?standing=pending asset/?q=nothing asset/status/ "
            f"asset/{asset.pk}/ asset/{asset.pk}/preview.jpg asset/compare/?asset={asset.pk},{other.pk} "
            f"flag/ flag/?state=withdrawn flag/{flag.pk}/ flag/{flag.pk}/report/"
        )
        reads = (
            f"assets/ assets/{asset.pk}/ assets/?standing=skipped families/ families/{family}/ flags/ cases/"
        )
        hosts = f"{self.held[1].pk}/change/ ?o= ?lineage=derivative ?lineage=alone"
        groups = {"/admin/provenance_plugin/": ours, "/api/": reads, "/admin/library/picture/": hosts}
        for prefix, pages in groups.items():
            slow = {page: self._time_page(prefix + page) for page in pages.split()}
            slowest = sorted(slow, key=lambda page: -slow[page])[:4]
            say(
                f"slowest of {len(slow)} under {prefix}, 95% within",
                ", ".join(f"{page} {slow[page] * 1e3:.0f} ms" for page in slowest),
            )

    def time_worklists(self) -> None:
        """A superuser's totals are the database's, and grow with the library. Others' are counted by row."""
        pages = {"the front page": ("", "")}
        for name in Worklist:
            entries = Listing(name, AssetVisibility(None)).entries()
            later = f"{name}/?before={entries[entries.count() // 2].pk}"
            pages[f"the list {name}"] = f"{name}/", later
        for title, (first, later) in pages.items():
            page = "/admin/provenance_plugin/collection/"
            times = {"a superuser": self._time_page(page + first)}
            if later:
                times["halfway down"] = self._time_page(page + later)
            times["an archivist"] = self._time_page(page + first, self.archivist)
            times["REST"] = self._time_page(f"/api/worklists/{first}")
            say(
                f"{title}, 95% within", ", ".join(f"{who} {time * 1e3:.0f} ms" for who, time in times.items())
            )

    def _time_page(self, url: str, client: Client | None = None) -> float:
        return slow_end([seconds(partial(self._get, url, client)) for _ in range(21)][1:])

    def _get(self, url: str, client: Client | None = None) -> None:
        response = (client or self.client).get(url, secure=True)
        response.getvalue()  # An export is computed as it is streamed.
        if response.status_code != 200:
            sys.exit(f"{url} answered with {response.status_code}")

    def say_bytes_stored(self) -> None:
        with connection.cursor() as cursor:
            for table in ("asset", "content", "picture", "descriptor", "match"):
                name = f"provenance_plugin_{table}"
                cursor.execute(f"SELECT pg_total_relation_size('{name}') / count(*) FROM {name}")
                say(f"bytes for each {table}, with indexes", str(cursor.fetchone()[0]))
        features = [extract_features(picture.preview, Detail.COARSE) for picture in self.others[:200]]
        say(
            "bytes for each picture's local features",
            f"{np.mean([len(packed) for packed in features]):.0f}",
        )
        say("bytes for each preview", f"{np.mean([len(picture.preview) for picture in self.others]):.0f}")


def _vectors(pictures: Sequence[Picture]) -> np.ndarray:
    return vectors_of([picture.descriptor for picture in pictures])


def _upload(path: Path) -> Row:
    return Row.objects.create(title=path.stem, file=ContentFile(path.read_bytes(), path.name))


def measure(photos: Sequence[Path], sizes: Sequence[int], work: Path) -> None:
    bench = Bench(photos, work)
    bench.compare_filler_with_real()
    for size in sizes:
        print(f"{size:,} assets", flush=True)
        bench.grow_to(size)
        bench.time_index()
        bench.time_uploads_and_searches()
        bench.time_pages()
        bench.time_worklists()
        if size <= _LARGEST_RESCAN:
            finished = run(sys.executable, "manage.py", "provenance_scan")
            say(
                "an unchanged rescan",
                f"{finished.seconds:.1f} s, at most {finished.megabytes_by_fifths[-1]:.0f} MB",
            )
    bench.say_bytes_stored()
