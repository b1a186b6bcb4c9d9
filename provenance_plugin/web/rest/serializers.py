"""The shapes of requests and replies. Replies are made from objects that have passed an `AssetVisibility`."""

from datetime import date
from typing import Any

from django.core.validators import RegexValidator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as fields
from rest_framework.serializers import Serializer

from ...engine.core.kinship import Kinship
from ...engine.core.records import CorrectionKind, Relation
from ...models import Case, Flag, FlagEvent, Standing
from ...models.cases import CaseEvent
from ...services.cases.queue import STATES
from ...services.corrections import State
from ...services.search import ShownIn
from ..guards import LARGEST_ID


def _id(**options: Any) -> fields.IntegerField:
    return fields.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


def _text(**options: Any) -> fields.CharField:
    return fields.CharField(allow_blank=True, default="", **options)


class PlaceSerializer(Serializer[Any]):
    """Where a picture is in a file."""

    page = fields.IntegerField(allow_null=True, help_text="From 1.")
    seconds = fields.FloatField(allow_null=True, help_text="From the start.")
    region = fields.ListField(
        child=fields.FloatField(),
        allow_null=True,
        help_text="Left, top, right and bottom, as shares of the still, page or frame.",
    )


class LicenceSerializer(Serializer[Any]):
    licensee = _text(max_length=255)
    licence_ends = fields.DateField(allow_null=True, default=None, help_text="Its last day.")

    def validate_licence_ends(self, day: date | None) -> date | None:
        if day and day < date.today():
            raise fields.ValidationError(_("This licence has already ended."))
        return day


class AssetSerializer(Serializer[Any]):
    id = fields.IntegerField()
    source = fields.CharField(help_text="app.Model.file_field, or provenance_plugin.KIND.NAME")  # type: ignore[assignment]
    object_id = fields.CharField()
    name = fields.CharField(help_text="The file's name in its storage.")
    standing = fields.ChoiceField(Standing.choices, source="shown_standing")
    reason = fields.CharField(source="trouble", help_text="Why it was skipped, or its last try failed.")
    missing = fields.BooleanField(
        source="is_missing", help_text="Its file cannot be read now. All that was known of it is kept."
    )
    family = fields.IntegerField(source="content.family_id", allow_null=True)
    sha256 = fields.CharField(source="content.digest", allow_null=True)
    creator = fields.CharField(source="credit.creator", allow_null=True)
    copyright = fields.CharField(source="credit.notice", allow_null=True)


class UseSerializer(PlaceSerializer):
    """The place is in the file that shows the other."""

    asset = AssetSerializer()
    score = fields.FloatField()


class LineageSerializer(Serializer[Any]):
    asset = AssetSerializer()
    ancestors = fields.ListField(
        child=AssetSerializer(allow_null=True),
        help_text="From the parent up; null for one that is not available.",
    )
    children = AssetSerializer(many=True)
    identical = AssetSerializer(many=True)
    donors = AssetSerializer(many=True)
    used_in = UseSerializer(many=True, help_text="The files that show it, or another version from its tree.")
    contains = UseSerializer(many=True, help_text="The library's pictures that it shows.")
    confidence = fields.FloatField(allow_null=True)
    edits = fields.ListField(child=fields.CharField())
    explanation = fields.CharField()


class FamilySerializer(Serializer[Any]):
    id = fields.IntegerField()
    trees = fields.IntegerField()
    assets = AssetSerializer(many=True)


class HitSerializer(PlaceSerializer):
    """The place is that of a use, whose relation is `component`."""

    asset = AssetSerializer()
    relation = fields.ChoiceField(list(Relation))
    score = fields.FloatField()
    shown_in = fields.ChoiceField(list(ShownIn), allow_null=True, help_text="The file that the place is in.")


@extend_schema_field(OpenApiTypes.BINARY)
class _UploadField(fields.FileField):
    """Without this, the schema would describe it as a URL."""


class PictureSerializer(Serializer[Any]):
    picture = _UploadField()


class InboxFileSerializer(Serializer[Any]):
    file = _UploadField()
    title = _text(max_length=1000, help_text="The file's name is shown if there is none.")
    url = _text(
        max_length=2000,
        validators=[RegexValidator(r"\Ahttps?://\S+\Z", gettext_lazy("Give an http or https address."))],
        help_text="Its page in your system. It is linked to, and never fetched.",
    )


class CorrectionSerializer(Serializer[Any]):
    id = fields.IntegerField(source="correction.pk")
    kind = fields.ChoiceField(list(CorrectionKind), source="correction.kind")
    a = fields.IntegerField(source="a.asset.pk", allow_null=True)
    b = fields.IntegerField(source="b.asset.pk", allow_null=True)
    action = fields.IntegerField(
        source="correction.action_id", help_text="The same for all that one request made."
    )
    state = fields.ChoiceField(list(State))
    by = fields.CharField(source="correction.by")
    reason = fields.CharField(source="correction.reason")
    made_at = fields.DateTimeField(source="correction.made_at")
    undone_at = fields.DateTimeField(source="correction.undone_at", allow_null=True)


class NewCorrectionSerializer(Serializer[Any]):
    kind = fields.ChoiceField(list(CorrectionKind))
    asset = _id()
    others = fields.ListField(child=_id(), default=list, max_length=1000)
    reason = _text()


class CaseSerializer(Serializer[Any]):
    id = fields.IntegerField(source="case.pk")
    kind = fields.ChoiceField(Case.Kind.choices, source="case.kind")
    subject = AssetSerializer(
        source="subject.asset", allow_null=True, help_text="Null once its row is deleted."
    )
    rights_holder = fields.CharField(source="case.rights_holder")
    licence_note = fields.CharField(source="case.licence_note")
    licensee = fields.CharField(source="case.licensee")
    licence_ends = fields.DateField(source="case.licence_ends", allow_null=True)
    found_where = fields.CharField(source="case.found_where")
    found_on = fields.DateField(source="case.found_on", allow_null=True)
    opened_at = fields.DateTimeField(source="case.opened_at")
    closed_at = fields.DateTimeField(source="case.closed_at", allow_null=True)


class CaseEventSerializer(Serializer[Any]):
    at = fields.DateTimeField()
    by = fields.CharField(help_text="Empty for what a worker did.")
    kind = fields.ChoiceField(CaseEvent.Kind.values)
    facts = fields.DictField(help_text="`changes` gives each edited field's value before and after.")


class FlagEventSerializer(Serializer[Any]):
    at = fields.DateTimeField()
    by = fields.CharField(help_text="Empty for what a worker did.")
    kind = fields.ChoiceField(FlagEvent.Kind.values)
    facts = fields.DictField()
    note = fields.CharField()


class NewCaseSerializer(LicenceSerializer):
    asset = _id()
    rights_holder = _text(max_length=255)
    licence_note = _text()


class FlagSerializer(Serializer[Any]):
    id = fields.IntegerField(source="flag.pk")
    case = fields.IntegerField(source="flag.case_id")
    asset = AssetSerializer(source="flagged.asset", allow_null=True)
    work = AssetSerializer(source="work.asset", allow_null=True)
    relation = fields.ChoiceField(list(Kinship), source="flag.relation")
    second_shot = fields.BooleanField(
        source="flag.second_shot", help_text="The files are too poor to tell a copy from a second shot."
    )
    places = PlaceSerializer(source="flag.places", many=True, help_text="Where `asset` uses the work.")
    work_case = fields.IntegerField(
        source="flag.work_case_id", allow_null=True, help_text="The case that protects the work."
    )
    outcome = fields.ChoiceField(Flag.Outcome.choices, source="flag.outcome")
    licensee = fields.CharField(source="flag.licensee", help_text="Of a licence for this use alone.")
    licence_ends = fields.DateField(source="flag.licence_ends", allow_null=True)
    revision = fields.IntegerField(source="flag.revision")
    raised_at = fields.DateTimeField(source="flag.raised_at")
    withdrawn_at = fields.DateTimeField(source="flag.withdrawn_at", allow_null=True)


class OutcomeSerializer(LicenceSerializer):
    outcome = fields.ChoiceField(Flag.Outcome.choices)
    revision = _id(help_text="The one that you saw. If the flag has changed since, the reply is 409.")
    note = _text()


class PageQuery(Serializer[Any]):
    before = _id(required=False, help_text="Follow `next` rather than setting this.")


class AssetQuery(PageQuery):
    source = fields.CharField(required=False)  # type: ignore[assignment]
    object_id = fields.CharField(required=False)
    standing = fields.ChoiceField(Standing.choices, required=False)


class FlagQuery(PageQuery):
    state = fields.ChoiceField(list(STATES), default="all")
    case = _id(required=False)


def page_of(item: type[Serializer[Any]]) -> type[Serializer[Any]]:
    members = {
        "results": item(many=True),
        "next": fields.URLField(
            allow_null=True, help_text="A page can be short, or empty, and still have one."
        ),
    }
    return type(item.__name__.replace("Serializer", "PageSerializer"), (Serializer,), members)
