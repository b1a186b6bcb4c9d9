from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from ..web.rest import views, worklists
from ..web.rest.base import Endpoint, documented
from ..web.rest.schema import openapi_document
from ..web.workspace.routes import outside_request_transactions

app_name = "provenance_api"

_router = SimpleRouter(use_regex_path=False)
for _endpoint in (views.Assets, views.Families, views.Search, views.Corrections, views.Cases, views.Flags):
    _router.register(_endpoint.__name__.lower(), _endpoint, basename=_endpoint.__name__.lower())
for _prefix, _worklist in worklists.ENDPOINTS.items():
    _router.register(_prefix, _worklist, basename=_prefix.replace("/", "-"))


class Schema(Endpoint):
    @documented(exclude=True)
    def list(self, request: Request) -> Response:
        return Response(openapi_document(_router.urls, request.path.removesuffix("/schema/")))


urlpatterns: list[Any] = [
    *_router.urls,
    path("schema/", Schema.as_view({"get": "list"}), name="schema"),
]
for _pattern in urlpatterns:
    _pattern.callback = outside_request_transactions(_pattern.callback)
