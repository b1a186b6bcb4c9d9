"""Which contents the library keeps."""

from django.db.models import Exists, OuterRef, Q

from .cases import Work
from .library import Asset, Content


def is_held() -> Q:
    """An asset holds the content, or an open case protects it. New pictures are matched against these."""
    protected = Work.objects.in_force().filter(digest=OuterRef("digest"))
    return Q(Exists(Asset.objects.filter(content=OuterRef("pk")))) | Q(Exists(protected))


def is_kept() -> Q:
    """The content belongs in the forests. Any other is deleted by the next rebuild that reaches it."""
    awaited = Asset.objects.filter(content=OuterRef("successor"), content__stage__in=Content.UNMATCHED)
    return is_held() | Q(Exists(awaited))
