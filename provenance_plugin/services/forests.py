"""Reads stored forests."""

from django.db.models import Q

from ..engine.core.records import Digest, Placement
from ..models import Content, Match
from ..models.library import ContentQuerySet


def family_of(content: Content) -> ContentQuerySet:
    return Content.objects.filter(Q(family=content.family_id) if content.family_id else Q(pk=content.pk))


def neighbours_of(family: ContentQuerySet) -> dict[Digest, Placement]:
    """The placements of the other families that it has matches in: donors and composites."""
    related = Match.objects.filter(related=True)
    ends = related.filter(a__in=family).values("b").union(related.filter(b__in=family).values("a"))
    outside = dict(Content.objects.filter(pk__in=ends).exclude(pk__in=family).values_list("pk", "family"))
    theirs = Content.objects.filter(Q(pk__in=outside) | Q(family__in={*outside.values()} - {None}))
    return theirs.placements()
