from django.db import models

from .base import PrimaryModel
from .jobs import Query


class QueryPart(PrimaryModel):
    """A query's own row holds the start of its file. These hold the rest of a large one, in order."""

    query = models.ForeignKey(Query, models.CASCADE, related_name="parts")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Query part {self.pk}"
