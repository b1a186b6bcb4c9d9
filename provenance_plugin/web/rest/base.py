"""What every endpoint shares. Authentication is whatever the project has set for Django REST framework."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.db.models import Model, QuerySet
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, permissions, renderers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.utils.urls import replace_query_param

from ...engine.core.errors import Contradiction, NotAnalysed, NoWorker, UnreadablePicture
from ...permissions import VIEW
from ...services.cases.lifecycle import NotProtectable
from ...services.cases.review import StaleFlag
from ...services.visibility import AssetVisibility
from ..guards import check_ids
from ..pagination import newest_first
from . import parsers
from .serializers import PageQuery, page_of

_STATUSES = {
    UnreadablePicture: 400,
    Contradiction: 409,
    NotAnalysed: 409,
    NotProtectable: 409,
    StaleFlag: 409,
    NoWorker: 503,
}


class Endpoint(viewsets.ViewSet):
    to_read = to_write = VIEW
    schema = AutoSchema()
    permission_classes = [permissions.IsAuthenticated]
    renderer_classes = [renderers.JSONRenderer]
    parser_classes = [parsers.JSONParser, parsers.MultiPartParser]
    versioning_class = None
    lookup_value_converter = "int"

    @property
    def visibility(self) -> AssetVisibility:
        return AssetVisibility(self.request._request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        check_ids(kwargs.values())
        parsers.check_text(dict(request.query_params.lists()))

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        needed = self.to_read if request.method in permissions.SAFE_METHODS else self.to_write
        if not request.user.has_perms([VIEW, needed]):
            raise exceptions.PermissionDenied

    def handle_exception(self, error: Exception) -> Response:
        for kind, status in _STATUSES.items():
            if isinstance(error, kind):
                return Response({"detail": str(error)}, status)
        return super().handle_exception(error)

    def finalize_response(self, *args: Any, **kwargs: Any) -> Any:
        response = super().finalize_response(*args, **kwargs)
        response["Cache-Control"] = "private, no-store"
        return response


def documented[View](**options: Any) -> Callable[[View], View]:
    """As `extend_schema`, but with no need for the project to set DEFAULT_SCHEMA_CLASS."""

    def decorate(method: Any) -> Any:
        method.schema = AutoSchema
        return extend_schema(**options)(method)

    return decorate


def valid(shape: type[Serializer[Any]], data: Any) -> dict[str, Any]:
    given = shape(data=data)
    given.is_valid(raise_exception=True)
    return given.validated_data


def paged[M: Model, Row](
    name: str,
    item: type[Serializer[Any]],
    show: Callable[[Sequence[M], AssetVisibility], dict[int, Row]],
    asked: type[PageQuery] = PageQuery,
) -> Callable[[Callable[[Any, dict[str, Any]], QuerySet[M]]], Callable[..., Response]]:
    """Makes a `list` action of a method that picks rows for a valid query."""

    def decorate(pick: Callable[[Any, dict[str, Any]], QuerySet[M]]) -> Callable[..., Response]:
        @documented(operation_id=f"{name}_list", parameters=[asked], responses=page_of(item))
        @wraps(pick)
        def respond(self: Endpoint, request: Request) -> Response:
            query = valid(asked, request.query_params)
            page = newest_first(
                pick(self, query), lambda rows: show(rows, self.visibility), query.get("before")
            )
            following = page.before and replace_query_param(
                request.build_absolute_uri(), "before", page.before
            )
            return Response({"results": item(page.rows, many=True).data, "next": following})

        return respond

    return decorate
