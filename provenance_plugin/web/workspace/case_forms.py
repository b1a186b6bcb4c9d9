from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from ...display.wording import reason_in_words
from ...engine.core.errors import UnreadablePicture
from ...models import Case
from ...services.cases.found_table import LONGEST_PLACE, DateOrder, check_found_date, read_found_table

_LARGEST_EXHIBIT_BYTES = 256 << 20  # it is kept in one row of the database
_LARGEST_TABLE_BYTES = 2 << 20
_MOST_PICTURES = 400  # each is an open temporary file, and a process may often have only 1,024 open


class _DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class _NoteField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: Any) -> str:
        """Browsers send line ends as CR LF, which must not pass for an edit."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class RightsForm(forms.Form):
    """Its fields are those of a `Case`. It is no model form, as a save must not write unchanged fields."""

    rights_holder = forms.CharField(label=_("Rights holder"), max_length=255, required=False)
    licence_note = _NoteField(label=_("Licence note"), required=False)


class WorkForm(RightsForm):
    licensee = forms.CharField(label=_("Licensee"), max_length=255, required=False)
    licence_ends = forms.DateField(
        label=_("Last day of the licence"),
        required=False,
        widget=_DateInput,
        help_text=_("After it, the flags that are marked as licensed reopen."),
    )


class FindingForm(RightsForm):
    found_where = forms.CharField(
        label=_("Where it was found"),
        max_length=LONGEST_PLACE,
        help_text=_("An address, or a publication. We never fetch it."),
    )
    found_on = forms.DateField(
        label=_("When"), initial=date.today, widget=_DateInput, validators=[check_found_date]
    )
    field_order = ["found_where", "found_on"]


def details_form(kind: str) -> type[RightsForm]:
    return FindingForm if kind == Case.Kind.FOUND else WorkForm


class ReviewForm(forms.Form):
    """What is typed beside the decisions."""

    note = _NoteField(required=False)
    licensee = forms.CharField(max_length=255, required=False)
    licence_ends = forms.DateField(required=False)

    def clean_licence_ends(self) -> date | None:
        if (day := self.cleaned_data["licence_ends"]) and day < date.today():
            raise ValidationError(gettext("That licence has already ended."))
        return day


def _check_exhibit(picture: UploadedFile[bytes]) -> None:
    from ...engine.media.formats import check_header  # Pillow is slow to import

    if (picture.size or 0) > _LARGEST_EXHIBIT_BYTES:
        limit = {"name": picture.name, "size": _LARGEST_EXHIBIT_BYTES >> 20}
        raise ValidationError(gettext("“%(name)s” is over %(size)d MiB.") % limit)
    try:
        check_header(picture)  # type: ignore[arg-type]
    except UnreadablePicture as error:
        cause = {"name": picture.name, "reason": reason_in_words(error)}
        raise ValidationError(gettext("“%(name)s” cannot be used: %(reason)s.") % cause) from error
    picture.seek(0)


class ExhibitForm(forms.Form):
    picture = forms.FileField(
        label=_("Picture"),
        max_length=255,
        validators=[_check_exhibit],
        help_text=_("It is kept with the case, and not added to the library."),
    )


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile[bytes]]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class FoundBatchForm(forms.Form):
    pictures = _FilesField(label=_("Pictures"), max_length=255, validators=[_check_exhibit])
    table = forms.FileField(
        label=_("Table"),
        help_text=_(
            "A CSV file with the columns file, where and when, and a row for each time one was found."
        ),
    )
    date_order = forms.ChoiceField(
        label=_("Dates such as 01/02/2024"),
        required=False,
        choices=[
            (DateOrder.UNKNOWN, _("Ask me if there are any")),
            (DateOrder.DAY_FIRST, _("The day comes first")),
            (DateOrder.MONTH_FIRST, _("The month comes first")),
        ],
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Past its own limit, which takes in the table, Django refuses the request before we see it.
        most = min(_MOST_PICTURES, (settings.DATA_UPLOAD_MAX_NUMBER_FILES or _MOST_PICTURES + 1) - 1)
        self.too_many = gettext("Choose up to %(most)d pictures at a time.") % {"most": most}
        self.fields["pictures"].help_text = self.too_many
        self.fields["pictures"].widget.attrs |= {"data-most-files": most, "data-too-many": self.too_many}

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if len(self["pictures"].data or ()) > _MOST_PICTURES:
            raise ValidationError(self.too_many)
        if self.errors:
            return given
        if given["table"].size > _LARGEST_TABLE_BYTES:
            limit = {"name": given["table"].name, "size": _LARGEST_TABLE_BYTES >> 20}
            raise ValidationError(gettext("“%(name)s” is over %(size)d MiB.") % limit)
        by_name = {picture.name: picture for picture in given["pictures"]}
        if len(by_name) < len(given["pictures"]):
            raise ValidationError(gettext("Two of the pictures have the same name."))
        rows = read_found_table(given["table"].read(), by_name, DateOrder(given["date_order"]))
        return given | {"found": [(row, by_name[row.file]) for row in rows]}
