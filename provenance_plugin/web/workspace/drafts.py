"""Keeps a form that was sent after its sign-in expired, and offers it again after the next sign-in."""

import secrets
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from ...display.shells import AdminShell
from ...models import Flag
from .repeats import View
from .request import WorkspaceRequest

_DRAFT = "provenance_draft"  # the name of the parameter, and of the session's entry
_MOST_DRAFTS = 5
# The fields that people type into. All others are sent again as they were.
_LABELS = {
    "note": gettext_lazy("Note"),
    "reason": gettext_lazy("Why"),
    "title": gettext_lazy("Title"),
    "credit": gettext_lazy("Credit"),
    "rights_holder": gettext_lazy("Rights holder"),
    "licence_note": gettext_lazy("Licence note"),
    "licensee": gettext_lazy("Licensee"),
    "found_where": gettext_lazy("Where it was found"),
}


def keep_drafts(view: View) -> View:
    """Goes around the admin's check of the sign-in, and takes over the check of the CSRF token.

    Signing in again in another tab renews the token. A form with the old one is never run, but it is kept
    if the browser says that it came from this site.
    """

    @csrf_exempt
    @wraps(view)
    def keep(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "POST":
            if not _has_valid_token(request):
                if urlsplit(request.headers.get("Origin", "")).netloc == request.get_host():
                    _keep(request)
                    return HttpResponseRedirect(request.get_full_path())
            elif not request.user.is_authenticated:
                _keep(request)
        return csrf_protect(view)(request, *args, **kwargs)

    return keep


def _has_valid_token(request: HttpRequest) -> bool:
    return csrf_protect(lambda request: HttpResponse())(request).status_code == 200


def _keep(request: HttpRequest) -> None:
    """Also adds the draft's key to the request's address, which the sign-in page returns to."""
    key = secrets.token_hex(8)
    draft = {
        "url": request.get_full_path(),
        "fields": [
            (name, value)
            for name, values in request.POST.lists()
            for value in values
            if name not in ("csrfmiddlewaretoken", _DRAFT)
        ],
        "files": [(name, [file.name for file in files][:3]) for name, files in request.FILES.lists()],
    }
    earlier = list(request.session.get(_DRAFT, {}).items())
    request.session[_DRAFT] = dict([*earlier, (key, draft)][-_MOST_DRAFTS:])
    request.META["QUERY_STRING"] = f"{_DRAFT}={key}"


def offer_drafts(view: View, shell: AdminShell) -> View:
    """Goes inside the admin's check of the sign-in."""

    @wraps(view)
    def offer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if _DRAFT in request.POST:
            drafts = request.session.get(_DRAFT, {})
            request.session[_DRAFT] = {key: drafts[key] for key in drafts if key != request.POST[_DRAFT]}
        elif request.method == "GET" and (key := request.GET.get(_DRAFT)):
            if draft := request.session.get(_DRAFT, {}).get(key):
                return _draft_page(WorkspaceRequest(request, shell), key, draft)
            return HttpResponseRedirect(request.path)
        return view(request, *args, **kwargs)

    return offer


def _draft_page(workspace: WorkspaceRequest, key: str, draft: dict[str, Any]) -> HttpResponse:
    fields = [*draft["fields"], (_DRAFT, key)]
    outcome = dict(Flag.Outcome.choices).get(dict(fields).get("action", ""))
    return workspace.page(
        "draft",
        _("Not saved yet"),
        draft=draft,
        outcome=capfirst(outcome),
        fields=[(name, value, _LABELS.get(name)) for name, value in fields],
    )
