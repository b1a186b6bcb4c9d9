"""Carries a search to a worker, and its answer back, as rows of the database."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from django.db import router, transaction
from django.utils import timezone

from ..models import Query
from ..models.queries import QueryPart
from .dispatch import Role, wake_workers

Answer = dict[str, Any]
POLL_SECONDS = 0.015
PART_BYTES = 16 << 20


def ask(file: IO[bytes], seconds: float) -> Answer | None:
    """None if no worker answered in time. Workers see nothing of a transaction, so call it outside one."""
    database = router.db_for_write(Query)
    with transaction.atomic(database):
        query = Query.objects.create(file=file.read(PART_BYTES), expires_at=timezone.now())
        while data := file.read(PART_BYTES):
            QueryPart.objects.create(query=query, data=data)
        expires_at = timezone.now() + timedelta(seconds=seconds)
        row = Query.objects.using(database).filter(pk=query.pk)
        row.update(expires_at=expires_at)
    try:
        wake_workers(Role.GPU)
        while timezone.now() < expires_at:
            time.sleep(POLL_SECONDS)
            if answer := row.values_list("answer", flat=True).first():
                return answer
    finally:
        row.only("pk").delete()
    return None


@contextmanager
def file_of(query: Query) -> Iterator[Path]:
    """Joins its parts on disk, one at a time."""
    parts = QueryPart.objects.using(router.db_for_write(Query)).filter(query=query).order_by("pk")
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "query")).open("wb") as file:
            file.write(query.file)
            for key in parts.values_list("pk", flat=True):
                file.writelines(parts.filter(pk=key).values_list("data", flat=True))
        yield path


def drop_expired() -> None:
    """Callers delete their own, unless they died waiting."""
    if (expired := Query.objects.filter(expires_at__lt=timezone.now())).exists():
        expired.only("pk").delete()
