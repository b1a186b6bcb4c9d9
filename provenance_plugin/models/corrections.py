"""What people have said about lineage."""

from typing import Any, Self

from django.db import models

from ..engine.core.records import CorrectionKind, CorrectionRule


class CorrectionQuerySet(models.QuerySet["Correction"]):
    def in_force_on(self, digests: Any) -> Self:
        return self.filter(models.Q(a__in=digests) | models.Q(b__in=digests), undone_at=None)


class Correction(models.Model):
    """A stored `CorrectionRule`. It names contents by digest, so it outlives rebuilds and new weights."""

    kind = models.CharField(max_length=16, choices=[(str(kind), str(kind)) for kind in CorrectionKind])
    a = models.CharField(max_length=64, db_index=True)
    b = models.CharField(max_length=64, db_index=True)
    by = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    made_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.TextField(blank=True)
    undone_at = models.DateTimeField(null=True)

    objects = CorrectionQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Correction {self.pk}: {self.kind}"

    def rule(self) -> CorrectionRule:
        return CorrectionRule(CorrectionKind(self.kind), self.a, self.b)
