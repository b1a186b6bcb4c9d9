from django.db import models
from django.utils.translation import gettext_lazy as _

from .file_names import stored_path


class Collection(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.TextField(_("description"), blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("collection")
        verbose_name_plural = _("collections")

    def __str__(self) -> str:
        return self.name


class Picture(models.Model):
    title = models.CharField(_("title"), max_length=255)
    # Not an ImageField, which would decode the file during the request and refuse masters, PDFs and videos.
    file = models.FileField(_("file"), upload_to=stored_path, max_length=255, db_index=True)
    credit = models.CharField(_("credit"), max_length=255, blank=True)
    rights_holder = models.CharField(_("rights holder"), max_length=255, blank=True)
    collection = models.ForeignKey(
        Collection,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="pictures",
        verbose_name=_("collection"),
    )
    added_at = models.DateTimeField(_("added at"), auto_now_add=True)
    imported_from = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name = _("picture")
        verbose_name_plural = _("pictures")

    def __str__(self) -> str:
        return self.title
