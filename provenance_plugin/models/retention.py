"""Which contents the library keeps."""

from django.db.models import Exists, OuterRef, Q

from .library import Asset, Content


def is_held() -> Q:
    """An asset holds the content."""
    return Q(Exists(Asset.objects.filter(content=OuterRef("pk"))))


def is_kept() -> Q:
    """The content belongs in the forests. Any other is deleted by the next rebuild that reaches it."""
    awaited = Asset.objects.filter(content=OuterRef("successor"), content__stage__in=Content.UNMATCHED)
    return is_held() | Q(Exists(awaited))
