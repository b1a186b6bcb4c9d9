from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from ...engine.core.records import CorrectionKind


def _short_text() -> forms.Textarea:
    return forms.Textarea({"rows": 3})


class SearchForm(forms.Form):
    picture = forms.FileField(
        label=_("Picture"),
        help_text=_("A picture, page, PDF or video. It is compared with the library, and then discarded."),
    )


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
