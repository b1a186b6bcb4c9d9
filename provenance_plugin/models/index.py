"""What the workers' indexes are made of. Descriptors of two sets of weights never share one."""

from typing import ClassVar

from django.db import models

from .base import PrimaryModel, PrimaryQuerySet
from .pictures import Picture


class Generation(PrimaryModel):
    """The index that one set of descriptor weights makes."""

    key = models.CharField(max_length=12, primary_key=True)
    version = models.CharField(max_length=12, blank=True)  # names the architecture and the trunk as well
    serving = models.BooleanField(default=False)
    # The versions of the latest worker to start, if it has these weights:
    wanted_version = models.CharField(max_length=12, blank=True)
    wanted_reader = models.CharField(max_length=12, blank=True)
    unread_to = models.BigIntegerField(default=0)  # Assets up to this id are yet to be read again.
    # How far its upgrade and its snapshot have come, by the ids of descriptors and contents:
    described_to = models.BigIntegerField(default=0)
    matched_to = models.BigIntegerField(default=0)
    snapshot_to = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key


class GenerationWeights(PrimaryModel):
    """Kept so that an index can serve while the next is made.

    They have a row of their own because SQLite rewrites a whole row to move one counter in it.
    """

    generation = models.OneToOneField(Generation, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Weights of {self.pk}"


class Descriptor(PrimaryModel):
    generation = models.ForeignKey(Generation, models.CASCADE, db_index=False)
    picture = models.ForeignKey(Picture, models.CASCADE, db_index=False)
    vector = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["picture", "generation"], name="provenance_descriptor_once")
        ]
        indexes = [models.Index(fields=["generation", "id"], name="provenance_descriptor_order")]

    def __str__(self) -> str:
        return f"Descriptor {self.pk}"


class StoredFeatures(PrimaryModel):
    """A picture's packed keypoints and outline. Any that is missing is made again from its preview."""

    picture = models.OneToOneField(Picture, models.CASCADE, primary_key=True, related_name="+")
    version = models.CharField(max_length=40)
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"StoredFeatures {self.pk}"


class Postings(PrimaryModel):
    """A picture's keypoints as the keypoint index holds them. Workers catch up by id."""

    picture = models.OneToOneField(Picture, models.CASCADE, related_name="+")
    version = models.CharField(max_length=12)
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Postings {self.pk}"


class SnapshotQuerySet(PrimaryQuerySet["SnapshotPart"]):
    def joined(self, generation: str) -> bytes:
        """In one query, so that the parts belong together."""
        parts = self.filter(generation=generation).order_by("pk")
        return b"".join(parts.values_list("data", flat=True).iterator(1))


class SnapshotPart(PrimaryModel):
    """A compressed index, in the database because workers share no disk and media storage may be public."""

    generation = models.ForeignKey(Generation, models.CASCADE)
    data = models.BinaryField()

    objects: ClassVar = SnapshotQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Snapshot part {self.pk}"
