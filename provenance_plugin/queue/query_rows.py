"""Carries a search to a worker, and its answer back, as rows of the database."""

import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from django.db import router, transaction
from django.db.models import Value
from django.db.models.functions import Greatest
from django.utils import timezone

from ..models import Query, exclusively
from ..models.queries import QueryPart
from .queries import EXTENSION_SECONDS, Answer, Patience

PART_BYTES = 16 << 20


def ask(file: IO[bytes], patience: Patience, with_forecast: bool = False) -> Answer | None:
    """Workers see nothing of a transaction, so call it outside one."""
    with transaction.atomic(router.db_for_write(Query)):
        query = Query.objects.create(
            file=file.read(PART_BYTES), with_forecast=with_forecast, expires_at=timezone.now()
        )
        while data := file.read(PART_BYTES):
            QueryPart.objects.create(query=query, data=data)
        row = Query.objects.filter(pk=query.pk)
        row.update(expires_at=_in(patience.seconds))

    def look() -> tuple[Answer | None, float]:
        for answer, expires_at in row.values_list("answer", "expires_at"):
            return answer, expires_at.timestamp()
        return None, 0

    try:
        return patience.wait(look)
    finally:
        row.only("pk").delete()


class ClaimedRow:
    """Its file is joined on disk, a part at a time, and removed with the reply or with this object."""

    def __init__(self, query: Query) -> None:
        self._row = Query.objects.filter(pk=query.pk)
        self.with_forecast = query.with_forecast
        self._folder = tempfile.TemporaryDirectory()
        self.file = Path(self._folder.name, "query")
        parts = QueryPart.objects.filter(query=query).order_by("pk")
        with self.file.open("wb") as file:
            file.write(query.file)
            for key in parts.values_list("pk", flat=True):
                file.writelines(parts.filter(pk=key).values_list("data", flat=True))

    def extend(self) -> bool:
        """The row leaves its lease, and no other worker can claim it before it expires."""
        until = Greatest("expires_at", Value(_in(EXTENSION_SECONDS)))
        with exclusively():
            is_awaited = bool(self._row.update(lease=None, expires_at=until, available_at=until))
        if not is_awaited:
            self._folder.cleanup()
        return is_awaited

    def reply(self, answer: Answer) -> None:
        self._row.update(file=b"", answer=answer)
        self._folder.cleanup()


def drop_expired() -> None:
    """Callers delete their own, unless they died waiting."""
    if (expired := Query.objects.filter(expires_at__lt=timezone.now())).exists():
        expired.only("pk").delete()


def _in(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)
