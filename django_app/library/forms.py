from collections import defaultdict
from pathlib import PurePath
from typing import Any

from django import forms
from django.db import DatabaseError, transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from .models import Collection, Picture
from .upload_limit import MOST_FILES, SurplusFile


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class _ManyFilesField(forms.FileField):
    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class UploadForm(forms.Form):
    """Many files that share a credit, a rights holder and a collection."""

    # One empty file must not send the others back; its page will say why it was skipped.
    uploads = _ManyFilesField(
        label=gettext_lazy("Files"),
        allow_empty_file=True,
        help_text=format_lazy(
            gettext_lazy("Up to {most} pictures, PDFs or videos. Each file's name becomes its title."),
            most=MOST_FILES,
        ),
    )
    credit = forms.CharField(label=gettext_lazy("Credit"), max_length=255, required=False)
    rights_holder = forms.CharField(label=gettext_lazy("Rights holder"), max_length=255, required=False)
    collection = forms.ModelChoiceField(Collection.objects.all(), required=False)

    def save(self) -> tuple[list[Picture], dict[str, list[str]]]:
        """The pictures that were added and, by cause, the names of the files that were not."""
        shared = dict(self.cleaned_data)
        pictures, left_out = [], defaultdict(list)
        for file in shared.pop("uploads"):
            if isinstance(file, SurplusFile):
                left_out[_("one upload takes %(most)d files") % {"most": MOST_FILES}].append(str(file.name))
                continue
            picture = Picture(title=PurePath(file.name).stem, **shared)
            try:  # before the transaction, which would hold SQLite's lock meanwhile
                picture.file.save(file.name, file, save=False)
            except OSError as error:
                left_out[error.strerror or str(error)].append(file.name)
            else:
                pictures.append(picture)
        _save_rows(pictures)
        return pictures, left_out


def _save_rows(pictures: list[Picture]) -> None:
    try:
        with transaction.atomic():
            for picture in pictures:
                picture.save()
    except DatabaseError:
        for picture in pictures:
            picture.file.delete(save=False)
        raise
