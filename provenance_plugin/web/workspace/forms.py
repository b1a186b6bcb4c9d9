from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from ...engine.core.records import CorrectionKind


class SearchForm(forms.Form):
    picture = forms.FileField(
        label=_("Picture"),
        help_text=_("A picture, page, PDF or video. It is compared with the library, and then discarded."),
    )


class CorrectionForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("The chosen file"),
        widget=forms.RadioSelect,
        choices=[
            (CorrectionKind.ORIGINAL, _("is the original")),
            (CorrectionKind.PARENT, _("is the parent of the others")),
            (CorrectionKind.TOGETHER, _("comes from the same capture as the others")),
            (CorrectionKind.SEPARATE_SHOTS, _("is a separate shot from the others")),
            (CorrectionKind.UNRELATED, _("is unrelated to the others")),
        ],
    )
    reason = forms.CharField(label=_("Why"), widget=forms.Textarea({"rows": 3}))

    def __init__(self, data: Any, files: int, initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        if files == 1:
            kind: Any = self.fields["kind"]
            kind.choices, self.initial["kind"] = kind.choices[:1], CorrectionKind.ORIGINAL
