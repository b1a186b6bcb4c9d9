import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from wagtail.images.models import AbstractImage, AbstractRendition, Image


class Member(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)


class Artwork(AbstractImage):
    admin_form_fields = Image.admin_form_fields


class ArtworkRendition(AbstractRendition):
    image = models.ForeignKey(Artwork, models.CASCADE, related_name="renditions")

    class Meta:
        unique_together = [("image", "filter_spec", "focal_point_key")]


class Print(models.Model):
    accession = models.CharField(max_length=40, primary_key=True)
    front = models.FileField()
    back = models.FileField(blank=True, null=True)

    def __str__(self):
        return self.accession


class CatalogueRouter:
    def db_for_read(self, model, **hints):
        return "catalogue" if model is Print else "default"

    db_for_write = db_for_read

    def allow_migrate(self, db, app_label, model_name=None, **hints):
        return (db == "catalogue") == (model_name == "print")
