"""What the workers' indexes are made of. Descriptors of two sets of weights never share one."""

from django.db import models

from .library import Content


class Generation(models.Model):
    """One set of descriptor weights. They are kept so that its index can serve while the next is made."""

    key = models.CharField(max_length=12, primary_key=True)
    weights = models.BinaryField()
    serving = models.BooleanField(default=False)
    wanted_version = models.CharField(max_length=12, blank=True)  # if the latest worker to start has these
    # How far, by id, its upgrade and its snapshot have come:
    described_to = models.BigIntegerField(default=0)
    matched_to = models.BigIntegerField(default=0)
    snapshot_to = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key


class Descriptor(models.Model):
    generation = models.ForeignKey(Generation, models.CASCADE, db_index=False)
    content = models.ForeignKey(Content, models.CASCADE, db_index=False)
    vector = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["content", "generation"], name="provenance_descriptor_once")
        ]
        indexes = [models.Index(fields=["generation", "id"], name="provenance_descriptor_order")]

    def __str__(self) -> str:
        return f"Descriptor {self.pk}"


class StoredFeatures(models.Model):
    """A content's packed keypoints and outline. Any that is missing is made again from its preview."""

    content = models.OneToOneField(Content, models.CASCADE, primary_key=True, related_name="+")
    packed = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"StoredFeatures {self.pk}"


class SnapshotManager(models.Manager["SnapshotPart"]):
    def joined(self, generation: str) -> bytes:
        """In one query, so that the parts belong together."""
        parts = self.filter(generation=generation).order_by("pk")
        return b"".join(parts.values_list("data", flat=True).iterator(1))


class SnapshotPart(models.Model):
    """A compressed index, in the database because workers share no disk and media storage may be public."""

    generation = models.ForeignKey(Generation, models.CASCADE)
    data = models.BinaryField()

    objects = SnapshotManager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Snapshot part {self.pk}"
