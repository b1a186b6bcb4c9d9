from pathlib import PurePath
from typing import Any

from django import forms
from django.db import transaction

from .models import Collection, Picture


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
        label="Files", allow_empty_file=True, help_text="Each file's name becomes its title."
    )
    credit = forms.CharField(max_length=255, required=False)
    rights_holder = forms.CharField(max_length=255, required=False)
    collection = forms.ModelChoiceField(Collection.objects.all(), required=False)

    def save(self) -> list[Picture]:
        shared = dict(self.cleaned_data)
        pictures = [
            Picture(title=PurePath(file.name).stem, file=file, **shared) for file in shared.pop("uploads")
        ]
        for picture in pictures:  # before the transaction, which would hold SQLite's lock meanwhile
            picture.file.save(picture.file.name, picture.file.file, save=False)
        with transaction.atomic():
            for picture in pictures:
                picture.save()
        return pictures
