"""Reads stored forests, and the uses between them."""

from collections.abc import Collection

from django.db.models import Q

from ..engine.core.records import Component, Digest, Placement
from ..models import Content, Match, Picture
from ..models.library import ContentQuerySet


def family_of(content: Content) -> ContentQuerySet:
    return Content.objects.filter(Q(family=content.family_id) if content.family_id else Q(pk=content.pk))


def neighbours_of(family: ContentQuerySet) -> dict[Digest, Placement]:
    """The placements of the other families that it has matches in: those that it uses, or that use it."""
    others = Content.objects.filter(pk__in=_matched_with(family)).exclude(pk__in=family)
    outside = dict(others.values_list("pk", "family"))
    theirs = Content.objects.filter(Q(pk__in=outside) | Q(family__in={*outside.values()} - {None}))
    return theirs.placements()


def users_of(contents: ContentQuerySet | Collection[int], *, parts_only: bool = False) -> ContentQuerySet:
    """The files that may use these. Their placements' `components` say which do."""
    return Content.objects.filter(pk__in=_matched_with(contents, parts_only=parts_only))


def _matched_with(contents: ContentQuerySet | Collection[int], *, parts_only: bool = False) -> set[int]:
    pictures = Picture.objects.filter(content__in=contents).values("pk")
    found: set[int] = set()
    for ours, theirs in (("a", "b"), ("b", "a")):
        ends = Match.objects.filter(Q((f"{ours}__in", pictures)), related=True)
        pairs = ends.values_list(theirs, f"{theirs}__content")
        found |= {content for picture, content in pairs if picture < 0 or not parts_only}
    return found


def part_for(content: Content, component: Component) -> Picture:
    """The picture in which a use was found: a part of the file, or else the whole."""
    pictures = content.pictures.select_related("preview")
    part = pictures.filter(digest=component.part).first() if component.part else None
    return part or pictures.get(pk=content.pk)


def match_between(picture_id: int, other_id: int) -> Match | None:
    return Match.objects.filter(Q(a=picture_id, b=other_id) | Q(a=other_id, b=picture_id)).first()
