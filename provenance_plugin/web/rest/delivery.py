"""Checks a delivery against the library."""

from typing import Any

from django.http import HttpResponse
from rest_framework import serializers as fields
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from ...engine.core.worklists.delivery import Status
from ...services.worklists.delivery import CSV_HEADER, MOST_AT_ONCE, SKIPPED, Checked, check_file
from .base import Endpoint, documented, valid


class DeliverySerializer(Serializer[Any]):
    files = fields.ListField(
        child=fields.FileField(allow_empty_file=True), min_length=1, max_length=MOST_AT_ONCE
    )


class CheckedSerializer(Serializer[Any]):
    path = fields.CharField(help_text="The name that the file was sent under.")
    status = fields.ChoiceField([*map(str, Status), SKIPPED])
    match = fields.CharField(allow_null=True, help_text="The name of our file, or of the protected work.")
    grounds = fields.ListField(child=fields.CharField())
    doubtful = fields.BooleanField(help_text="It may be a second shot, and not a copy.")
    match_asset = fields.IntegerField(allow_null=True)
    case = fields.IntegerField(allow_null=True, help_text="The case that protects the match.")
    reason = fields.CharField(allow_null=True, help_text="Why it was skipped.")


_FILES = {"multipart/form-data": DeliverySerializer}


class Delivery(Endpoint):
    @documented(request=_FILES, responses=CheckedSerializer(many=True))
    def create(self, request: Request) -> Response:
        """What each file would add, in the order sent. None is kept. With no worker the reply is 503."""
        return Response(CheckedSerializer([row.as_row() for row in self._check(request)], many=True).data)

    @documented(request=_FILES, responses={(200, "text/csv"): str})
    @action(detail=False, methods=["post"])
    def csv(self, request: Request) -> HttpResponse:
        """The same, as a table."""
        table = CSV_HEADER + "".join(row.as_csv() for row in self._check(request))
        return HttpResponse(table, "text/csv; charset=utf-8")

    def _check(self, request: Request) -> list[Checked]:
        files = valid(DeliverySerializer, request.data)["files"]
        return [check_file(file.name, file, self.visibility) for file in files]
