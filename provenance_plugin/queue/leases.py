"""Claims batches of rows. A lease lapses when its worker dies, and is revoked when its row changes."""

import faulthandler
import logging
import threading
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import cast

from django.db import DatabaseError, connections
from django.db.models import F, QuerySet
from django.utils import timezone

from ..conf import config
from ..engine.core.errors import reason_for
from ..models import Job, exclusively
from ..models.jobs import available

_LONGEST_RETRY_SECONDS = 3600
_STDERR = 2  # by number, as Celery replaces `sys.stderr`

logger = logging.getLogger(__name__)


def _in(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


class Lease[J: Job]:
    def __init__(self, model: type[J], rows: list[J]) -> None:
        self.rows = rows
        self.token = uuid.uuid4()
        self._all = cast(QuerySet[J], model.objects.filter(pk__in=[row.pk for row in rows]))

    def take(self) -> None:
        self._all.update(lease=self.token, available_at=_in(config().lease_seconds), claims=F("claims") + 1)

    def restart_clock(self) -> None:
        """Gives the work its whole time limit from now. Call it only after making progress.

        Nothing can interrupt a decoder that hangs, so the process ends, and its lease lapses as in a crash.
        """
        faulthandler.dump_traceback_later(config().time_limit_seconds, exit=True, file=_STDERR)

    def held(self) -> QuerySet[J]:
        return self._all.filter(lease=self.token)

    def still_held(self) -> list[J]:
        """Inside `exclusively`: the rows whose results may be stored, locked against the upload hook."""
        keys = set(self.held().select_for_update().values_list("pk", flat=True))
        return [row for row in self.rows if row.pk in keys]

    def release(self, for_seconds: float = 0) -> None:
        self.held().update(lease=None, claims=0, available_at=_in(for_seconds))

    def fail(self, rows: Collection[J], error: Exception) -> None:
        for failures in {row.failures for row in rows}:
            retry_at = _in(min(4 ** min(failures, 10), _LONGEST_RETRY_SECONDS))
            self.held().filter(pk__in=[row.pk for row in rows if row.failures == failures]).update(
                lease=None, claims=0, failures=failures + 1, reason=reason_for(error), available_at=retry_at
            )


@contextmanager
def leased[J: Job](waiting: QuerySet[J], most: int) -> Iterator[Lease[J] | None]:
    """Rows that the block leaves unfinished are released or, if it raises, retried later.

    A row with a bad history goes alone, so that it cannot take its batch-mates down again.
    """
    lease = _claim(waiting, most)
    if lease is None:
        yield None
        return
    finished = threading.Event()
    threading.Thread(target=_keep_renewing, args=(lease, finished), daemon=True).start()
    lease.restart_clock()
    try:
        yield lease
    except Exception as error:
        logger.exception("Work on %s failed; it will be tried again.", lease.rows[:5])
        with exclusively():
            lease.fail(lease.rows, error)
    finally:
        faulthandler.cancel_dump_traceback_later()
        finished.set()
        if lease.held().exists():
            with exclusively():
                lease.release()


def _claim[J: Job](waiting: QuerySet[J], most: int) -> Lease[J] | None:
    ready = waiting.filter(available()).order_by(*waiting.query.order_by, "pk")
    if not ready.exists():  # an idle worker takes no lock
        return None
    with exclusively():
        rows = list(ready[:most])
        untroubled = [row for row in rows if not (row.claims or row.failures)]
        lease = Lease(waiting.model, untroubled or rows[:1])
        lease.take()
    return lease if rows else None


def _keep_renewing[J: Job](lease: Lease[J], finished: threading.Event) -> None:
    while not finished.wait(config().lease_seconds / 3):
        try:
            with exclusively():
                lease.held().update(available_at=_in(config().lease_seconds))
        except DatabaseError as error:
            logger.warning("Could not renew a lease: %s", error)
        finally:
            connections.close_all()
