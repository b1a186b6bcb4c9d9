"""A second host, unlike the bundled one: UUID keys, optional files, a proxy and a subclass."""

import uuid

from django.contrib.contenttypes.fields import GenericForeignKey
from django.contrib.contenttypes.models import ContentType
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


class Album(models.Model):
    owner = models.CharField(max_length=150)

    def __str__(self):
        return f"Album of {self.owner}"


class Leaf(models.Model):
    """It has no admin of its own. It can be an inline by either of its two ways to a parent."""

    album = models.ForeignKey(Album, models.CASCADE, null=True)
    # This app has no migrations, so its tables are made before the one that a constraint would refer to.
    content_type = models.ForeignKey(ContentType, models.CASCADE, null=True, db_constraint=False)
    object_id = models.PositiveIntegerField(null=True)
    parent = GenericForeignKey()
    image = models.FileField()
    sealed = models.BooleanField(default=False)

    def __str__(self):
        return self.image.name


class Plate(models.Model):
    pk = models.CompositePrimaryKey("volume", "number")
    volume = models.IntegerField()
    number = models.IntegerField()
    image = models.FileField()

    def __str__(self):
        return f"Plate {self.number}"
