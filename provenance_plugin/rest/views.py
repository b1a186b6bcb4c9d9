from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from .. import api, corrections
from ..access import Sight, one_or_404
from ..cases import opening, reviewing
from ..cases.queue import flags_in
from ..cases.visibility import visible_cases, visible_flags
from ..engine.records import ConstraintKind
from ..families import visible_families
from ..models import Asset, Case, Decision, Family, Flag, Preview
from ..permissions import CORRECT, DECIDE
from ..relatives import lineage_of_asset
from ..sources import EXHIBITS
from . import serializers as shapes
from .base import Endpoint, documented, paged, valid


def _visible_assets(assets: Sequence[Asset], sight: Sight) -> dict[int, Asset]:
    return {key: visible.asset for key, visible in sight.among(assets).items()}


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
        asset = one_or_404(self.sight.by_id([pk])).asset
        return Response(shapes.LineageSerializer(lineage_of_asset(asset, self.sight)).data)

    @documented(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def preview(self, request: Request, pk: int) -> HttpResponse:
        """At most 512 px long."""
        content_id = one_or_404(self.sight.by_id([pk])).asset.content_id
        return HttpResponse(bytes(get_object_or_404(Preview, content=content_id or 0).jpeg), "image/jpeg")


class Families(Endpoint):
    @paged("families", shapes.FamilySerializer, visible_families)
    def list(self, query: dict[str, Any]) -> QuerySet[Family]:
        return Family.objects.all()

    @documented(responses=shapes.FamilySerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        family = one_or_404(visible_families([*Family.objects.filter(pk=pk)], self.sight))
        return Response(shapes.FamilySerializer(family).data)


class Search(Endpoint):
    @documented(
        request={"multipart/form-data": shapes.PictureSerializer}, responses=shapes.HitSerializer(many=True)
    )
    def create(self, request: Request) -> Response:
        """The picture is not kept. With no worker the reply is 503, never an empty list."""
        picture = valid(shapes.PictureSerializer, request.data)["picture"]
        return Response(shapes.HitSerializer(api.search(picture, request=request._request), many=True).data)


class Corrections(Endpoint):
    to_write = CORRECT

    @paged("corrections", shapes.CorrectionSerializer, corrections.visible_decisions)
    def list(self, query: dict[str, Any]) -> QuerySet[Decision]:
        return Decision.objects.all()

    @documented(
        request=shapes.NewCorrectionSerializer, responses={201: shapes.CorrectionSerializer(many=True)}
    )
    def create(self, request: Request) -> Response:
        """Says how each of `others` stands to `asset`. One that contradicts earlier ones gets 409."""
        given = valid(shapes.NewCorrectionSerializer, request.data)
        seen = self.sight.by_id(ids := [given["asset"], *given["others"]])
        if seen.keys() != {*ids}:
            raise Http404("No such asset.")
        anchor, *others = (seen[key].asset for key in ids)
        made = corrections.correct(
            ConstraintKind(given["kind"]), anchor, others, request.user, given["reason"]
        )
        shown = corrections.visible_decisions(made, self.sight).values()
        return Response(shapes.CorrectionSerializer(shown, many=True).data, 201)

    @documented(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """Undoes it. It stays on record."""
        shown = one_or_404(corrections.visible_decisions([*Decision.objects.filter(pk=pk)], self.sight))
        corrections.undo(shown.decision, by=request.user)
        return Response(status=204)


class Cases(Endpoint):
    to_read = to_write = DECIDE

    @paged("cases", shapes.CaseSerializer, visible_cases)
    def list(self, query: dict[str, Any]) -> QuerySet[Case]:
        return Case.objects.all()

    @documented(responses=shapes.CaseSerializer)
    def retrieve(self, request: Request, pk: int, status: int = 200) -> Response:
        shown = one_or_404(visible_cases([*Case.objects.filter(pk=pk)], self.sight))
        return Response(shapes.CaseSerializer(shown).data, status)

    @documented(request=shapes.NewCaseSerializer, responses={201: shapes.CaseSerializer})
    def create(self, request: Request) -> Response:
        """Protects an asset."""
        given = valid(shapes.NewCaseSerializer, request.data)
        asset = one_or_404(self.sight.by_id([given.pop("asset")])).asset
        return self.retrieve(request, opening.protect([asset], by=request.user, **given)[0].pk, 201)


class Flags(Endpoint):
    to_read = to_write = DECIDE

    @paged("flags", shapes.FlagSerializer, visible_flags, shapes.FlagQuery)
    def list(self, query: dict[str, Any]) -> QuerySet[Flag]:
        return flags_in(query["state"], query.get("case"))

    @documented(responses=shapes.FlagSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        shown = one_or_404(visible_flags([*Flag.objects.filter(pk=pk)], self.sight))
        return Response(shapes.FlagSerializer(shown).data)

    @documented(request=shapes.OutcomeSerializer, responses=shapes.FlagSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: int) -> Response:
        """Also freezes its evidence report."""
        shown = one_or_404(visible_flags([*Flag.objects.filter(pk=pk)], self.sight))
        given = valid(shapes.OutcomeSerializer, request.data)
        outcome = Flag.Outcome(given["outcome"])
        reviewing.decide([shown], {pk: given["revision"]}, outcome, self.sight, request.user, given["note"])
        return self.retrieve(request, pk)
