from typing import Any

from django.urls import path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.settings import patched_settings
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from ..web.rest import views
from ..web.rest.base import Endpoint, documented
from ..web.workspace.routes import outside_request_transactions

app_name = "provenance_api"

_router = SimpleRouter(use_regex_path=False)
for _endpoint in (views.Assets, views.Families, views.Search, views.Corrections, views.Cases, views.Flags):
    _router.register(_endpoint.__name__.lower(), _endpoint, basename=_endpoint.__name__.lower())


class Schema(Endpoint):
    @documented(exclude=True)
    def list(self, request: Request) -> Response:
        about = {
            "TITLE": "Provenance",
            "VERSION": "1",
            "SERVERS": [{"url": request.path.removesuffix("/schema/")}],
            "COMPONENT_SPLIT_REQUEST": True,  # so that a picture is described as a file
            "POSTPROCESSING_HOOKS": [],
        }
        with patched_settings(about):
            return Response(SchemaGenerator(patterns=_router.urls).get_schema(public=True))


urlpatterns: list[Any] = [
    *_router.urls,
    path("schema/", Schema.as_view({"get": "list"}), name="schema"),
]
for _pattern in urlpatterns:
    _pattern.callback = outside_request_transactions(_pattern.callback)
