"""The pictures in each file, and what is known about pairs of them."""

from dataclasses import asdict
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import F, Q

from ..engine.core import records
from ..engine.core.records import Locator, PairFacts, Verdict
from .base import PrimaryModel, PrimaryQuerySet
from .library import Content


class PictureQuerySet(PrimaryQuerySet["Picture"]):
    def parts(self) -> Self:
        return self.filter(pk__lt=0)


class Picture(PrimaryModel):
    """A whole file, or a page, moment or region of one.

    A whole picture has the id of its content, so a content's preview and matches are found without a join.
    Parts count down from -1.
    """

    id = models.BigIntegerField(primary_key=True)
    content = models.ForeignKey(Content, models.CASCADE, related_name="pictures")
    digest = models.CharField(max_length=64)
    page = models.PositiveIntegerField(null=True)
    seconds = models.FloatField(null=True)
    region = models.JSONField(null=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    is_cover = models.BooleanField(default=False)  # It is shown for a document or video, and never indexed.
    reader = models.CharField(max_length=12, blank=True)  # the version that found it

    objects: ClassVar = PictureQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["digest"], name="provenance_picture_once"),
            models.CheckConstraint(condition=Q(id=F("content")) | Q(id__lt=0), name="provenance_picture_id"),
        ]

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def of(cls, picture: records.Picture, key: int, content_id: int, reader: str) -> Picture:
        return cls(
            id=key,
            content_id=content_id,
            digest=picture.digest,
            width=picture.size[0],
            height=picture.size[1],
            is_cover=picture.is_cover,
            reader=reader,
            **asdict(picture.locator),
        )

    @property
    def locator(self) -> Locator:
        if self.region is None:
            return Locator(self.page, self.seconds)
        left, top, right, bottom = self.region
        return Locator(self.page, self.seconds, (left, top, right, bottom))

    def record(self, file: records.FileInfo, preview: bytes, descriptor: bytes) -> records.Picture:
        return records.Picture(file, (self.width, self.height), preview, descriptor, self.locator)


class Preview(PrimaryModel):
    """Kept in the database: it is under no public URL, needs no shared disk, and goes with its picture."""

    picture = models.OneToOneField(Picture, models.CASCADE, primary_key=True)
    jpeg = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Preview {self.pk}"


class MatchQuerySet(PrimaryQuerySet["Match"]):
    def of_pictures(self, pictures: object) -> Self:
        """`pictures` are ids, or a query for them. PostgreSQL uses no index for an OR of subqueries."""
        by_a, by_b = (Match.objects.filter(Q((end, pictures))).values("pk") for end in ("a__in", "b__in"))
        return self.filter(pk__in=by_a.union(by_b))

    def of_contents(self, contents: Any) -> Self:
        return self.of_pictures(Picture.objects.filter(content__in=contents).values("pk"))


class Match(PrimaryModel):
    """A stored `Verdict`, whether or not it found the two related.

    `a` has the lesser digest, unless a file inherited the verdict from other bytes with the same pixels.
    """

    STALE = ""  # the version of a verdict that must be given again, as more is known of its files now

    a = models.ForeignKey(Picture, models.CASCADE, related_name="+", db_index=False)
    b = models.ForeignKey(Picture, models.CASCADE, related_name="+")
    version = models.CharField(max_length=12)
    derivative = models.FloatField()
    same_scene = models.FloatField()
    identical = models.BooleanField()
    related = models.BooleanField()
    alignment = models.JSONField()
    evidence = models.BinaryField()
    facts = models.JSONField(default=dict)
    from_previews = models.BooleanField(default=False)  # It is given again once both files can be opened.

    objects: ClassVar = MatchQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["a", "b"], name="provenance_match_once")]

    def __str__(self) -> str:
        return f"Match {self.a_id} and {self.b_id}"

    @classmethod
    def of(cls, verdict: Verdict, a_id: int, b_id: int, version: str, *, from_previews: bool) -> Match:
        return cls(
            a_id=a_id,
            b_id=b_id,
            version=version,
            derivative=verdict.derivative,
            same_scene=verdict.same_scene,
            identical=verdict.identical,
            related=verdict.related,
            alignment=verdict.alignment,
            evidence=verdict.evidence,
            facts=asdict(verdict.facts),
            from_previews=from_previews,
        )

    def verdict(self, a: str, b: str) -> Verdict:
        return Verdict(
            a,
            b,
            self.derivative,
            self.same_scene,
            self.identical,
            tuple(self.alignment),
            bytes(self.evidence),
            PairFacts.from_dict(self.facts),
        )
