"""Every URL of the workspace, with the permission that it needs besides VIEW."""

from collections.abc import Callable
from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.db import connections, transaction
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from ...display.shells import AdminShell
from ...permissions import CORRECT, DECIDE, VIEW
from .form_urls import form_path
from .repeats import View
from .request import WorkspaceRequest
from .views import assets, cases, corrections, families, flags, reports, tools

_READ, _WRITE, _FORM = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")


class Route(NamedTuple):
    pattern: str
    view: View
    name: str
    permission: str = VIEW
    methods: tuple[str, ...] = _READ


# By the model that stands for them in the admin's index, which expects "changelist" and "change".
SECTIONS = {
    "family": [
        Route("", families.family_list, "changelist"),
        Route("<int:key>/", families.family_page, "change"),
        Route("<int:key>/export/", tools.export, "export"),
    ],
    "asset": [
        Route("", assets.asset_list, "changelist"),
        Route("<int:key>/", assets.asset_page, "change"),
        Route("<int:key>/panel/", assets.panel, "panel"),
        Route("<int:key>/preview.jpg", assets.preview, "preview"),
        Route("compare/", assets.comparison, "compare"),
        Route("search/", tools.search, "search", methods=_FORM),
        Route("export/", tools.export, "export"),
        Route("status/", tools.status, "status"),
        Route("retry/", tools.retry, "retry", CORRECT, _WRITE),
    ],
    "correction": [
        Route("", corrections.correction_list, "changelist"),
        Route("new/", corrections.new_correction, "new", CORRECT, _FORM),
        Route("<int:key>/undo/", corrections.undo, "undo", CORRECT, _WRITE),
    ],
    "flag": [
        Route("", flags.queue, "changelist", DECIDE),
        Route("<int:key>/", flags.flag_page, "change", DECIDE),
        Route("review/", flags.review_flags, "review", DECIDE, _WRITE),
        Route("<int:key>/report/", reports.live_report, "report", DECIDE),
        Route("frozen/<int:key>/", reports.frozen_report, "frozen", DECIDE),
        Route("frozen/<int:key>/work.jpg", reports.frozen_work, "frozen_work", DECIDE),
        Route("frozen/<int:key>/flagged.jpg", reports.frozen_flagged, "frozen_flagged", DECIDE),
        Route("frozen/<int:key>/purge/", reports.purge, "purge", DECIDE, _WRITE),
    ],
    "case": [
        Route("", cases.case_list, "changelist", DECIDE),
        Route("<int:key>/", cases.case_page, "change", DECIDE, _FORM),
        Route("<int:key>/exhibit/", cases.exhibit, "exhibit", DECIDE),
        Route("protect/", cases.protect, "protect", DECIDE, _FORM),
        Route("reference/", cases.new_reference, "reference", DECIDE, _FORM),
        Route("found/", cases.new_finding, "found", DECIDE, _FORM),
    ],
}


def urls_of(
    section: str, shell: AdminShell, check_sign_in: Callable[[View], View] = lambda view: view
) -> list[URLPattern]:
    def url(route: Route) -> URLPattern:
        view, name = _guarded(route, section, shell), f"provenance_plugin_{section}_{route.name}"
        if "POST" in route.methods:
            return form_path(route.pattern, view, name, shell, check_sign_in)
        return path(route.pattern, check_sign_in(view), name=name)

    return [url(route) for route in SECTIONS[section]]


def _guarded(route: Route, section: str, shell: AdminShell) -> View:
    @require_http_methods([*_READ, *route.methods])
    def view(request: HttpRequest, **arguments: int) -> HttpResponseBase:
        if not request.user.has_perms([VIEW, route.permission]):
            raise PermissionDenied
        workspace = WorkspaceRequest(request, shell)
        if request.method not in route.methods:  # the sign-in page and the browser's history lead here
            return HttpResponseRedirect(workspace.url(f"{section}_changelist"))
        return route.view(workspace, **arguments)

    return outside_request_transactions(view)


def outside_request_transactions(view: View) -> View:
    """Under ATOMIC_REQUESTS, a search would wait for a worker while holding SQLite's lock."""
    for alias in connections:
        view = transaction.non_atomic_requests(alias)(view)
    return view
