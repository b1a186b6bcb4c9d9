"""The collection's worklists, and what people decided about the files on them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from .base import PrimaryModel
from .library import Asset


class Disposal(PrimaryModel):
    """A person's word on whether a redundant file stays. It holds while the asset has these pixels."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("To review")  # never stored here: such an asset has no row
        KEEP = "keep", _("Kept")
        RETIRE = "retire", _("To retire")

    asset = models.OneToOneField(Asset, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)
    outcome = models.CharField(max_length=6, choices=Outcome)
    action = models.UUIDField(db_index=True)  # the same for all that were decided, and are undone, together
    by = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["by", "id"], name="provenance_disposal_latest")]

    def __str__(self) -> str:
        return f"Asset {self.asset_id}: {self.outcome}"


class WorklistEntry(PrimaryModel):
    """An asset's place on a list, for someone who sees the whole library. Each rebuild renews it.

    Entries only say where to look. What a viewer is told is worked out from the files that they may see.
    """

    worklist = models.CharField(max_length=12)
    asset = models.ForeignKey(Asset, models.CASCADE, related_name="+", db_index=False)
    reclaimed = models.PositiveBigIntegerField(default=0)  # bytes
    is_exact_twin = models.BooleanField(default=False)
    # A copy of its disposal's, so that one index serves each page.
    outcome = models.CharField(max_length=6, choices=Disposal.Outcome, default=Disposal.Outcome.OPEN)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["asset", "worklist"], name="provenance_entry_once")]
        indexes = [
            models.Index(fields=["worklist", "outcome", "reclaimed", "id"], name="provenance_entry_order")
        ]

    def __str__(self) -> str:
        return f"Asset {self.asset_id} on {self.worklist}"


class Collection(WorklistEntry):
    """Stands for the workspace's front page in the admin's index."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("collection")
