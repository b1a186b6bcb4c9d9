import argparse
import os
import tempfile
from pathlib import Path

import django

from ..inputs import shuffled_photos
from ..servers import Postgres
from . import __doc__ as summary

parser = argparse.ArgumentParser(description=summary)
parser.add_argument("photos", type=Path)
parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
parser.add_argument("--work-dir", type=Path, default=Path("var/benchmarks"), help="where inputs are kept")
options = parser.parse_args()

with (
    Postgres("-c", "shared_buffers=2GB", "-c", "max_wal_size=4GB") as postgres,
    tempfile.TemporaryDirectory() as data,
):
    os.environ.update(
        DJANGO_SETTINGS_MODULE="django_app.settings",
        DATA_DIR=data,
        DATABASE_URL=postgres.url,
        CELERY_BROKER_URL="",
    )
    django.setup()
    from .measuring import measure

    measure(shuffled_photos(options.photos), sorted(options.sizes), options.work_dir)
