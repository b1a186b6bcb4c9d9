from collections.abc import Collection

from django.db.models import Q

from ..engine.core.records import Digest
from ..models import Content
from ..models.library import ContentQuerySet


def with_twins(digests: Collection[Digest]) -> ContentQuerySet:
    """These files, and all others with their pixels."""
    fingerprints = Content.objects.filter(digest__in=digests).values_list("fingerprint", flat=True)
    return Content.objects.filter(Q(digest__in=digests) | Q(fingerprint__in={*fingerprints} - {""}))
