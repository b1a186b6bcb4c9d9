from django.db import models


class Collection(models.Model):
    name = models.CharField(max_length=200, unique=True)
    description = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Picture(models.Model):
    title = models.CharField(max_length=255)
    # Not an ImageField, which would decode the file during the request and refuse unusual masters.
    file = models.FileField(upload_to="pictures/%Y/%m", max_length=255, db_index=True)
    credit = models.CharField(max_length=255, blank=True)
    rights_holder = models.CharField(max_length=255, blank=True)
    collection = models.ForeignKey(
        Collection, models.SET_NULL, null=True, blank=True, related_name="pictures"
    )
    added_at = models.DateTimeField(auto_now_add=True)
    imported_from = models.TextField(blank=True, editable=False)

    def __str__(self) -> str:
        return self.title
