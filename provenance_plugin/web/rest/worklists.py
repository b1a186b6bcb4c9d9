"""The collection's worklists."""

from typing import Any

from django.http import Http404
from rest_framework import serializers as fields
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.utils.urls import replace_query_param

from ...engine.core.worklists import Worklist
from ...engine.core.worklists.records import Ground, Risk
from ...models import Disposal
from ...permissions import CORRECT
from ...services.worklists import disposals, totals
from ...services.worklists.advice import version_of
from ...services.worklists.listing import Listing, row_of
from ..guards import LARGEST_ID
from ..pagination import PAGE_SIZE, one_or_404
from .base import Endpoint, documented, valid
from .delivery import Delivery
from .serializers import PageQuery, page_of


def _grounds() -> fields.ListField:
    return fields.ListField(child=fields.ChoiceField(list(map(str, Ground))))


class AdviceSerializer(Serializer[Any]):
    """The other file is the one that stays in this one's stead, or the one that has the credit."""

    asset = fields.IntegerField()
    source = fields.CharField()  # type: ignore[assignment]
    object_id = fields.CharField()
    path = fields.CharField()
    title = fields.CharField()
    bytes = fields.IntegerField(allow_null=True)
    width = fields.IntegerField()
    height = fields.IntegerField()
    format = fields.CharField()
    bit_depth = fields.IntegerField(allow_null=True)
    creator = fields.CharField()
    copyright = fields.CharField()
    credit_line = fields.CharField()
    grounds = _grounds()
    explanation = fields.CharField(help_text="The grounds in English.")
    warnings = fields.ListField(child=fields.ChoiceField(list(map(str, Risk))))
    bytes_reclaimed = fields.IntegerField()
    outcome = fields.CharField(allow_null=True, help_text="Of a file to retire: open, keep or retire.")
    other_asset = fields.IntegerField(allow_null=True)
    other_path = fields.CharField(allow_null=True)
    other_creator = fields.CharField(allow_null=True)
    other_copyright = fields.CharField(allow_null=True)
    other_credit_line = fields.CharField(allow_null=True)


class VersionSerializer(Serializer[Any]):
    best = fields.IntegerField(help_text="The asset itself, if there is no other version.")
    merits = _grounds()
    shortfalls = _grounds()


class TotalSerializer(Serializer[Any]):
    files = fields.IntegerField()
    bytes_reclaimed = fields.IntegerField(source="reclaimed")
    complete = fields.BooleanField(source="is_complete", help_text="If not, there are at least as many.")


class OverviewSerializer(Serializer[Any]):
    lists = fields.DictField(child=TotalSerializer())
    standings = fields.DictField(child=fields.IntegerField())
    standings_complete = fields.BooleanField(help_text="If not, only the newest assets were counted.")


class CountQuery(Serializer[Any]):
    count = fields.ChoiceField(["more"], required=False, help_text="Counts further, and takes longer.")


class RetireQuery(PageQuery):
    outcome = fields.ChoiceField(Disposal.Outcome.values, required=False)


class DisposalSerializer(Serializer[Any]):
    assets = fields.ListField(
        child=fields.IntegerField(min_value=1, max_value=LARGEST_ID),
        min_length=1,
        max_length=disposals.MOST_AT_ONCE,
    )
    outcome = fields.ChoiceField(Disposal.Outcome.values)


class ChangedSerializer(Serializer[Any]):
    changed = fields.IntegerField()
    complete = fields.BooleanField(help_text="If not, some files were left as they were.")


_PAGE = page_of(AdviceSerializer)


class Overview(Endpoint):
    @documented(
        operation_id="worklists_overview", parameters=[CountQuery], responses={200: OverviewSerializer}
    )
    def list(self, request: Request) -> Response:
        """The length of each list, and the library's make-up."""
        limit = totals.THOROUGH if valid(CountQuery, request.query_params) else totals.QUICK
        lists = {name: totals.total_of(Listing(name, self.visibility), limit) for name in Worklist}
        standings, is_complete = totals.make_up(self.visibility, limit)
        reply = {"lists": lists, "standings": standings, "standings_complete": is_complete}
        return Response(OverviewSerializer(reply).data)


class _List(Endpoint):
    def _page(self, request: Request, name: Worklist, asked: type[PageQuery] = PageQuery) -> Response:
        query = valid(asked, request.query_params)
        listing = Listing(name, self.visibility, query.get("outcome", Disposal.Outcome.OPEN))
        rows, before = listing.page(PAGE_SIZE, query.get("before"))
        following = before and replace_query_param(request.build_absolute_uri(), "before", before)
        return Response(
            {"results": AdviceSerializer(list(map(row_of, rows)), many=True).data, "next": following}
        )


class Retire(_List):
    to_write = CORRECT

    @documented(operation_id="retire_list", parameters=[RetireQuery], responses=_PAGE)
    def list(self, request: Request) -> Response:
        """Redundant files, the largest first. Without `outcome`, those that are yet to be reviewed."""
        return self._page(request, Worklist.RETIRE, RetireQuery)

    @documented(request=DisposalSerializer, responses=ChangedSerializer)
    def create(self, request: Request) -> Response:
        """Records a decision, and deletes nothing. A decided file changes only by being reopened."""
        given = valid(DisposalSerializer, request.data)
        if self.visibility.by_id(given["assets"]).keys() != (ids := {*given["assets"]}):
            raise Http404("No such asset.")
        changed = disposals.decide(ids, given["outcome"], self.visibility, request.user)
        return Response({"changed": changed, "complete": changed == len(ids)})

    @documented(request=None, responses=ChangedSerializer)
    @action(detail=False, methods=["post"])
    def twins(self, request: Request) -> Response:
        """Marks for retiring each unreviewed file that has the same bytes as one that stays."""
        changed, is_all = disposals.retire_exact_twins(self.visibility, request.user)
        return Response({"changed": changed, "complete": is_all})

    @documented(request=None, responses={204: None})
    @action(detail=False, methods=["post"])
    def undo(self, request: Request) -> Response:
        """Takes back the caller's latest decision, if there is one."""
        disposals.undo(request.user)
        return Response(status=204)


class Best(_List):
    @documented(operation_id="best_list", parameters=[PageQuery], responses=_PAGE)
    def list(self, request: Request) -> Response:
        """The best version in each tree that has several."""
        return self._page(request, Worklist.BEST)

    @documented(responses=VersionSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """The best version of this asset's picture, and how the asset falls short of it."""
        if version := version_of(one_or_404(self.visibility.by_id([pk])).asset, self.visibility):
            return Response(
                {"best": version.best.asset.pk, "merits": version.merits, "shortfalls": version.shortfalls}
            )
        return Response({"best": pk, "merits": [], "shortfalls": []})


class WebCopies(_List):
    @documented(operation_id="web_copies_list", parameters=[PageQuery], responses=_PAGE)
    def list(self, request: Request) -> Response:
        """Pictures whose best version is a web copy."""
        return self._page(request, Worklist.WEB_COPIES)


class Credits(_List):
    @documented(operation_id="credits_list", parameters=[PageQuery], responses=_PAGE)
    def list(self, request: Request) -> Response:
        """Files whose credit was stripped, or conflicts with an ancestor's or a twin's."""
        return self._page(request, Worklist.CREDITS)


ENDPOINTS: dict[str, type[Endpoint]] = {
    "worklists": Overview,
    "worklists/retire": Retire,
    "worklists/best": Best,
    "worklists/web-copies": WebCopies,
    "worklists/credits": Credits,
    "worklists/delivery": Delivery,
}
