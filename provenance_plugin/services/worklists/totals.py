"""Counts only what a viewer may see.

The host's rule can be any Python code, so rows are counted one by one, up to a limit, and a longer list is
"at least" that long. The database counts further, but only for a superuser from whom a sample hid nothing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Sum

from ...models import Asset, Standing
from ...sources import EXHIBITS
from ..visibility import AssetVisibility
from .advice import visible_advice
from .listing import Listing

QUICK, THOROUGH = 100, 20_000  # rows to count: for every page, and when a person asks for more
_SAMPLE = 40
_DATABASE_RATE = 1000  # rows that it counts in the time that the host's rule takes for one
_AT_ONCE = 500


@dataclass(frozen=True)
class Total:
    files: int
    reclaimed: int = 0  # bytes
    is_complete: bool = True


def total_of(listing: Listing, limit: int = QUICK) -> Total:
    entries = list(listing.entries()[: limit + 1])
    if len(entries) > limit and _sees_all(listing.visibility, [entry.asset_id for entry in entries]):
        most = limit * _DATABASE_RATE
        counted = listing.entries()[:most].aggregate(files=Count("*"), reclaimed=Sum("reclaimed"))
        return Total(**counted, is_complete=counted["files"] < most)
    reclaimed = [
        shown.advice.reclaimed
        for start in range(0, len(entries), _AT_ONCE)
        for shown in visible_advice(entries[start : start + _AT_ONCE], listing.visibility).values()
    ]
    return Total(len(reclaimed), sum(reclaimed), is_complete=len(entries) <= limit)


def make_up(visibility: AssetVisibility, limit: int = QUICK) -> tuple[dict[Standing, int], bool]:
    """Assets by standing, and whether that is all of them and not only the newest."""
    assets = Asset.objects.exclude(source=EXHIBITS.label).exclude(standing=Standing.NOT_A_PICTURE)
    ids = list(assets.order_by("-pk").values_list("pk", flat=True)[: limit + 1])
    is_complete = len(ids) <= limit
    counts: Counter[str] = Counter()
    if not is_complete and _sees_all(visibility, ids):
        older = ids[0] - limit * _DATABASE_RATE
        newest = assets.filter(pk__gt=older)
        counts.update(dict(newest.values_list("standing").annotate(files=Count("*")).order_by()))
        is_complete = not assets.filter(pk__lte=older).exists()
    else:
        for start in range(0, len(ids), _AT_ONCE):
            seen = visibility.among(Asset.objects.filter(pk__in=ids[start : start + _AT_ONCE]))
            counts.update(visible.asset.shown_standing for visible in seen.values())
    return {standing: counts[standing] for standing in Standing if counts[standing]}, is_complete


def _sees_all(visibility: AssetVisibility, asset_ids: Sequence[int]) -> bool:
    if visibility.request and not getattr(visibility.request.user, "is_superuser", False):
        return False
    sample = asset_ids[:_SAMPLE]
    return len(visibility.among(Asset.objects.filter(pk__in=sample))) == len(sample)
