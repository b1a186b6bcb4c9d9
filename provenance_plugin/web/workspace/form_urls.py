"""Addresses whose forms survive a double click and an expired sign-in."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import ResolverMatch, URLPattern
from django.urls.resolvers import RoutePattern

from ...display.shells import AdminShell
from .drafts import keep_drafts, offer_drafts
from .repeats import View, only_once


class _FormURL(URLPattern):
    """Wraps the view as it is resolved, since Wagtail puts its sign-in check around every `callback`."""

    def resolve(self, path: str) -> ResolverMatch | None:
        if match := super().resolve(path):
            match.func = _leave_redirects_to_script(keep_drafts(match.func))
        return match


def form_path(
    route: str, view: View, name: str | None, shell: AdminShell, check_sign_in: Callable[[View], View]
) -> URLPattern:
    """As `django.urls.path`, for a view that accepts POST."""
    callback = check_sign_in(offer_drafts(only_once(view), shell))
    return _FormURL(RoutePattern(route, name=name, is_endpoint=True), callback, name=name)


def _leave_redirects_to_script(view: View) -> View:
    """upload.js cannot stop its request from following a redirect, which would use up the messages."""

    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs)
        if "X-Provenance-Upload" in request.headers and isinstance(response, HttpResponseRedirect):
            response.status_code = 204
        return response

    return answer
