"""A second host, unlike the bundled one: UUID keys, optional files, a proxy and a subclass."""

import uuid

from django.db import models


class Photo(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    title = models.CharField(max_length=200, blank=True)
    image = models.FileField(blank=True)
    embargoed = models.BooleanField(default=False)
    restricted = models.BooleanField(default=False)

    def __str__(self):
        return self.title


class PressPhoto(Photo):
    class Meta:
        proxy = True


class Scan(Photo):
    number = models.AutoField(primary_key=True)
