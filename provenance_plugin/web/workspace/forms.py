from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from ...engine.core.errors import UnreadablePicture
from ...engine.core.records import CorrectionKind
from ...models import Case

_LARGEST_EXHIBIT_BYTES = 256 << 20


def _short_text() -> forms.Textarea:
    return forms.Textarea({"rows": 3})


class SearchForm(forms.Form):
    picture = forms.FileField(help_text="It is compared with the library, and then discarded.")


class CorrectionForm(forms.Form):
    kind = forms.ChoiceField(
        label="The chosen file",
        widget=forms.RadioSelect,
        choices=[
            (CorrectionKind.ORIGINAL, "is the original"),
            (CorrectionKind.PARENT, "is the parent of the others"),
            (CorrectionKind.TOGETHER, "comes from the same capture as the others"),
            (CorrectionKind.SEPARATE_SHOTS, "is a separate shot from the others"),
            (CorrectionKind.UNRELATED, "is unrelated to the others"),
        ],
    )
    reason = forms.CharField(label="Why", widget=_short_text())

    def __init__(self, data: Any, files: int) -> None:
        super().__init__(data)
        if files == 1:
            kind: Any = self.fields["kind"]
            kind.choices, kind.initial = kind.choices[:1], CorrectionKind.ORIGINAL


class RightsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Case
        fields = ["rights_holder", "licence_note"]
        widgets = {"licence_note": _short_text()}


class FindingForm(RightsForm):
    found_where = forms.CharField(
        label="Where it was found",
        max_length=2000,
        help_text="An address, or a publication. We never fetch it.",
    )
    found_on = forms.DateField(
        label="When",
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )

    class Meta(RightsForm.Meta):
        fields = ["found_where", "found_on", *RightsForm.Meta.fields]


class ExhibitForm(forms.Form):
    picture = forms.FileField(
        max_length=255, help_text="It is kept with the case, and not added to the library."
    )

    def clean_picture(self) -> "UploadedFile[bytes]":
        from ...engine.media.formats import check_header  # Pillow is slow to import

        picture = self.cleaned_data["picture"]
        if picture.size > _LARGEST_EXHIBIT_BYTES:
            raise forms.ValidationError(f"The file is over {_LARGEST_EXHIBIT_BYTES >> 20} MiB.")
        try:
            check_header(picture)
        except UnreadablePicture as error:
            raise forms.ValidationError(f"The file cannot be used: {error}.") from error
        picture.seek(0)
        return picture
