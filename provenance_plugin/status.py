"""How far along the library is."""

from django.db.models import Q, QuerySet

from .models import Asset, Content


def unfinished_assets() -> QuerySet[Asset]:
    return Asset.objects.filter(Q(state=Asset.State.PENDING) | Q(content__in=Content.objects.unfinished()))


def failing_assets() -> QuerySet[Asset]:
    return Asset.objects.filter(Q(pk__in=Asset.objects.failing()) | Q(content__in=Content.objects.failing()))


def troubled_assets() -> QuerySet[Asset]:
    return Asset.objects.filter(state=Asset.State.SKIPPED) | failing_assets()


def count_assets() -> dict[str, int]:
    unfinished, failing = unfinished_assets().count(), failing_assets().count()
    skipped = Asset.objects.filter(state=Asset.State.SKIPPED).count()
    return {
        "analysed": Asset.objects.count() - unfinished - skipped,
        "pending": unfinished - failing,
        "skipped": skipped,
        "failing": failing,
    }
