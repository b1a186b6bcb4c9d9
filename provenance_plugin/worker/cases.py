"""The worker's share of copyright work."""

from ..models import FlagUpdate
from ..queue.leases import leased
from ..services.cases.flags import update_flags
from ..services.cases.licences import reopen_some_expired

_CASES_AT_ONCE = 20


def update_cases() -> bool:
    """Does one batch. False if there was none."""
    with leased(FlagUpdate.objects.all(), _CASES_AT_ONCE) as lease:
        if lease:
            for _ in update_flags({update.case_id for update in lease.rows}):
                pass
    return lease is not None or reopen_some_expired()
