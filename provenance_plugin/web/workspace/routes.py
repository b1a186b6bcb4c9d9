"""Every URL of the workspace, with the permission that it needs besides VIEW."""

from collections.abc import Callable
from functools import partial

from django.core.exceptions import PermissionDenied
from django.db import connections, transaction
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from ...display.shells import AdminShell
from ...engine.core.worklists import Worklist
from ...permissions import CORRECT, VIEW
from ..guards import check_request
from .case_routes import CASE_ROUTES, FLAG_ROUTES
from .form_urls import form_path
from .repeats import View
from .request import WorkspaceRequest
from .route import FORM, READ, WRITE, Route
from .views import assets, corrections, delivery, exports, families, tools, worklists

# By the model that stands for them in the admin's index, which expects "changelist" and "change".
SECTIONS = {
    "collection": [
        Route("", worklists.overview, "changelist"),
        *(Route(f"{name}/", partial(worklists.worklist, name=name), name) for name in Worklist),
        Route("delivery/", delivery.delivery, "delivery", methods=FORM),
        Route("export/", worklists.export, "export"),
        Route("retire/decide/", worklists.decide, "decide", CORRECT, WRITE),
        Route("retire/twins/", worklists.retire_twins, "twins", CORRECT, WRITE),
        Route("retire/undo/", worklists.undo, "undo", CORRECT, WRITE),
        Route("retire/hand-over/", worklists.hand_over, "hand_over", CORRECT),
    ],
    "family": [
        Route("", families.family_list, "changelist"),
        Route("<int:key>/", families.family_page, "change"),
        Route("<int:key>/export/", exports.export, "export"),
    ],
    "asset": [
        Route("", assets.asset_list, "changelist"),
        Route("<int:key>/", assets.asset_page, "change"),
        Route("<int:key>/panel/", assets.panel, "panel"),
        Route("<int:key>/preview.jpg", assets.preview, "preview"),
        Route("standings/", assets.standings, "standings"),
        Route("compare/", assets.comparison, "compare"),
        Route("search/", tools.search, "search", methods=FORM),
        Route("export/", exports.export, "export"),
        Route("status/", tools.status, "status"),
        Route("retry/", tools.retry, "retry", CORRECT, WRITE),
    ],
    "correction": [
        Route("", corrections.correction_list, "changelist"),
        Route("new/", corrections.new_correction, "new", CORRECT, FORM),
        Route("<int:key>/undo/", corrections.undo, "undo", CORRECT, WRITE),
    ],
    "flag": FLAG_ROUTES,
    "case": CASE_ROUTES,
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
    @require_http_methods([*READ, *route.methods])
    def view(request: HttpRequest, **arguments: int) -> HttpResponseBase:
        if not request.user.has_perms([VIEW, route.permission]):
            raise PermissionDenied
        check_request(request, arguments.values())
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
