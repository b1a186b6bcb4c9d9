"""What people have said about lineage."""

from typing import Any, ClassVar, Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from ..engine.core.records import CorrectionKind, CorrectionRule
from .base import PrimaryModel, PrimaryQuerySet


class CorrectionQuerySet(PrimaryQuerySet["Correction"]):
    def in_force_on(self, digests: Any) -> Self:
        """Those that name any of these files and are not undone. One whose other file is gone has lapsed."""
        return self.filter(models.Q(a__in=digests) | models.Q(b__in=digests), undone_at=None)

    def of_actions(self, action_ids: Any) -> Self:
        return self.filter(models.Q(pk__in=action_ids) | models.Q(part_of__in=action_ids))


class Correction(PrimaryModel):
    """A stored `CorrectionRule`. It names files by digest, so it outlives rebuilds and new weights.

    One action can name many files. It is then stored as a row for each pair, and undone as a whole.
    """

    kind = models.CharField(max_length=16, choices=[(str(kind), str(kind)) for kind in CorrectionKind])
    a = models.CharField(max_length=64, db_index=True)
    b = models.CharField(max_length=64, db_index=True)
    a_moves = models.BooleanField(default=False)
    part_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")  # its action's first row
    # By these, it finds the same pixels again in other bytes. They are set before its own bytes go.
    a_fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    b_fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    # The ids of the assets that the person chose. They outlive those, to decide who may read the reason.
    a_asset = models.BigIntegerField(null=True, db_index=True)
    b_asset = models.BigIntegerField(null=True, db_index=True)
    by = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.TextField(blank=True)
    undone_at = models.DateTimeField(null=True)

    objects: ClassVar = CorrectionQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["pk"]
        verbose_name = _("correction")
        verbose_name_plural = _("corrections")

    def __str__(self) -> str:
        return f"Correction {self.pk}: {self.kind}"

    @property
    def action_id(self) -> int:
        return self.part_of_id or self.pk

    def rule(self) -> CorrectionRule:
        return CorrectionRule(CorrectionKind(self.kind), self.a, self.b, self.a_moves)
