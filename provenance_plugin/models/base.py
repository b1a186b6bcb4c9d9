"""The base of all our models, which makes them read where they write."""

from django.db import models, router


class PrimaryQuerySet[M: models.Model](models.QuerySet[M]):
    """Never reads from a replica. Nearly every read here leads to a write, or shows the result of one."""

    @property
    def db(self) -> str:
        chosen: str | None = self._db  # type: ignore[attr-defined]
        return chosen or router.db_for_write(self.model, **self._hints)  # type: ignore[attr-defined]


class PrimaryModel(models.Model):
    """A subclass with a manager of its own must name it `objects`, and base it on `PrimaryQuerySet`."""

    objects = PrimaryQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"  # Related objects are fetched through the base manager.
