from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from ... import api
from ...engine.core.records import CorrectionKind
from ...engine.media.limits import check_length
from ...models import Asset, Case, Correction, Family, Flag, Preview
from ...permissions import CORRECT, DECIDE
from ...queue.dispatch import wake_workers
from ...services import corrections
from ...services.cases import lifecycle, review
from ...services.cases.history import history_of, without_hidden_notes
from ...services.cases.queue import flags_in
from ...services.cases.visibility import visible_cases, visible_flags
from ...services.entries import keep_copy, remove_entries
from ...services.families import visible_families
from ...services.relatives import lineage_of_asset
from ...services.uses import uses_in, uses_of
from ...services.visibility import AssetVisibility
from ...sources import EXHIBITS, entry_sources
from ...sources.entries import LONGEST_OBJECT_ID, as_text
from ...sources.inboxes import InboxSource
from ..pagination import one_or_404
from . import serializers as shapes
from .base import Endpoint, documented, paged, valid
from .parsers import check_text


def _visible_assets(assets: Sequence[Asset], visibility: AssetVisibility) -> dict[int, Asset]:
    return {key: visible.asset for key, visible in visibility.among(assets).items()}


class Assets(Endpoint):
    @paged("assets", shapes.AssetSerializer, _visible_assets, shapes.AssetQuery)
    def list(self, query: dict[str, Any]) -> QuerySet[Asset]:
        """The newest first. To find the asset of one of your rows, give its `source` and `object_id`."""
        assets = Asset.objects.select_related("content").exclude(source=EXHIBITS.label)
        assets = assets.filter(**{name: query[name] for name in ("source", "object_id") if name in query})
        if "standing" in query:
            assets = assets.standing(query["standing"])
        return assets

    @documented(responses=shapes.LineageSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """An asset and its lineage."""
        visible = one_or_404(self.visibility.by_id([pk]))
        used_in, contains = (
            find(visible, self.visibility) if visible.asset.content else [] for find in (uses_of, uses_in)
        )
        lineage = vars(lineage_of_asset(visible.asset, self.visibility)) | {
            "used_in": [vars(use.component) | {"asset": use.host.asset} for use in used_in],
            "contains": [
                vars(use.component) | {"asset": use.picture.asset} for use in contains if use.picture
            ],
        }
        return Response(shapes.LineageSerializer(lineage).data)

    @documented(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def preview(self, request: Request, pk: int) -> HttpResponse:
        """At most 512 px long."""
        content_id = one_or_404(self.visibility.by_id([pk])).asset.content_id
        return HttpResponse(bytes(get_object_or_404(Preview, pk=content_id or 0).jpeg), "image/jpeg")

    @documented(
        request={"multipart/form-data": shapes.InboxFileSerializer},
        responses={200: shapes.AssetSerializer, 201: shapes.AssetSerializer},
    )
    @action(detail=False, methods=["put"], url_path="inbox/<str:inbox>/<path:object_id>")
    def inbox(self, request: Request, inbox: str, object_id: str) -> Response:
        """Adds a file under your own id, or replaces the one that has it. It is analysed afterwards."""
        source = self._writable_inbox(inbox, object_id)
        given = valid(shapes.InboxFileSerializer, request.data)
        file = given.pop("file")
        check_length(file.size)
        is_new = keep_copy(source, object_id, file, urgent=True, name=as_text(file.name), **given)
        wake_workers()
        asset = get_object_or_404(Asset, source=source.label, object_id=object_id)
        return Response(shapes.AssetSerializer(asset).data, 201 if is_new else 200)

    @documented(responses={204: None})
    @inbox.mapping.delete
    def remove_from_inbox(self, request: Request, inbox: str, object_id: str) -> Response:
        """Removes the asset that has your id, and our copy of its file."""
        source = self._writable_inbox(inbox, object_id)
        remove_entries(source, [get_object_or_404(source.rows_among([object_id]))], urgent=True)
        wake_workers()
        return Response(status=204)

    def _writable_inbox(self, name: str, object_id: str) -> InboxSource:
        source = entry_sources().get(InboxSource.label_for(name))
        if not isinstance(source, InboxSource):
            raise Http404(_("No such inbox."))
        if not source.writers.includes(self.request.user):
            raise PermissionDenied
        check_text(object_id)
        if len(object_id) > LONGEST_OBJECT_ID:
            words = _("An id has at most %(count)d characters.") % {"count": LONGEST_OBJECT_ID}
            raise ValidationError({"object_id": [words]})
        return source


class Families(Endpoint):
    @paged("families", shapes.FamilySerializer, visible_families)
    def list(self, query: dict[str, Any]) -> QuerySet[Family]:
        return Family.objects.all()

    @documented(responses=shapes.FamilySerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        family = one_or_404(visible_families([*Family.objects.filter(pk=pk)], self.visibility))
        return Response(shapes.FamilySerializer(family).data)


class Search(Endpoint):
    @documented(
        request={"multipart/form-data": shapes.PictureSerializer}, responses=shapes.HitSerializer(many=True)
    )
    def create(self, request: Request) -> Response:
        """Takes a picture, page, PDF or video, and does not keep it. With no worker the reply is 503."""
        picture = valid(shapes.PictureSerializer, request.data)["picture"]
        return Response(shapes.HitSerializer(api.search(picture, request=request._request), many=True).data)


class Corrections(Endpoint):
    to_write = CORRECT

    @paged("corrections", shapes.CorrectionSerializer, corrections.visible_corrections)
    def list(self, query: dict[str, Any]) -> QuerySet[Correction]:
        return Correction.objects.all()

    @documented(
        request=shapes.NewCorrectionSerializer, responses={201: shapes.CorrectionSerializer(many=True)}
    )
    def create(self, request: Request) -> Response:
        """Says how each of `others` stands to `asset`. One that contradicts earlier ones gets 409."""
        given = valid(shapes.NewCorrectionSerializer, request.data)
        seen = self.visibility.by_id(ids := [given["asset"], *given["others"]])
        if seen.keys() != {*ids}:
            raise Http404("No such asset.")
        anchor, *others = (seen[key].asset for key in ids)
        made = corrections.correct(
            CorrectionKind(given["kind"]), anchor, others, request.user, given["reason"]
        )
        shown = corrections.visible_corrections(made, self.visibility).values()
        return Response(shapes.CorrectionSerializer(shown, many=True).data, 201)

    @documented(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """Undoes it, with the rest of its action. It stays on record."""
        shown = one_or_404(
            corrections.visible_corrections([*Correction.objects.filter(pk=pk)], self.visibility)
        )
        corrections.undo(shown.correction, by=request.user)
        return Response(status=204)


class Cases(Endpoint):
    to_read = to_write = DECIDE

    @paged("cases", shapes.CaseSerializer, visible_cases)
    def list(self, query: dict[str, Any]) -> QuerySet[Case]:
        return Case.objects.all()

    @documented(responses=shapes.CaseSerializer)
    def retrieve(self, request: Request, pk: int, status: int = 200) -> Response:
        shown = one_or_404(visible_cases([*Case.objects.filter(pk=pk)], self.visibility))
        return Response(shapes.CaseSerializer(shown).data, status)

    @documented(request=shapes.NewCaseSerializer, responses={201: shapes.CaseSerializer})
    def create(self, request: Request) -> Response:
        """Protects an asset. If its picture has a case, only that one's empty fields are filled."""
        given = valid(shapes.NewCaseSerializer, request.data)
        asset = one_or_404(self.visibility.by_id([given.pop("asset")])).asset
        (case,) = lifecycle.protect([asset], by=request.user, visibility=self.visibility, **given)
        return self.retrieve(request, case.pk, 201)

    @documented(responses=shapes.CaseEventSerializer(many=True))
    @action(detail=True)
    def history(self, request: Request, pk: int) -> Response:
        """The oldest first."""
        shown = one_or_404(visible_cases([*Case.objects.filter(pk=pk)], self.visibility))
        return Response(shapes.CaseEventSerializer(shown.case.events.all(), many=True).data)


class Flags(Endpoint):
    to_read = to_write = DECIDE

    @paged("flags", shapes.FlagSerializer, visible_flags, shapes.FlagQuery)
    def list(self, query: dict[str, Any]) -> QuerySet[Flag]:
        return flags_in(query["state"], query.get("case"))

    @documented(responses=shapes.FlagSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        shown = one_or_404(visible_flags([*Flag.objects.filter(pk=pk)], self.visibility))
        return Response(shapes.FlagSerializer(shown).data)

    @documented(request=shapes.OutcomeSerializer, responses=shapes.FlagSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: int) -> Response:
        """Also freezes its evidence report."""
        shown = one_or_404(visible_flags([*Flag.objects.filter(pk=pk)], self.visibility))
        given = valid(shapes.OutcomeSerializer, request.data)
        seen, outcome = {pk: given.pop("revision")}, Flag.Outcome(given.pop("outcome"))
        review.decide([shown], seen, outcome, self.visibility, request.user, **given)
        return self.retrieve(request, pk)

    @documented(responses=shapes.FlagEventSerializer(many=True))
    @action(detail=True)
    def history(self, request: Request, pk: int) -> Response:
        """The oldest first."""
        shown = one_or_404(visible_flags([*Flag.objects.filter(pk=pk)], self.visibility))
        entries = without_hidden_notes(history_of(shown.flag), self.visibility)
        return Response(shapes.FlagEventSerializer(entries, many=True).data)
