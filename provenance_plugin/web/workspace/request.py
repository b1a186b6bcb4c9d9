"""One request's view of the workspace."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString

from ...display.shells import AdminShell
from ...models import Asset
from ...permissions import CORRECT, DECIDE, VIEW
from ...services.visibility import AssetVisibility, Visible
from ...sources import EXHIBITS
from ..guards import LARGEST_ID
from ..pagination import Page, newest_first, one_or_404

_ANY_ID = 9_876_543_210


def as_id(text: str | None) -> int | None:
    with suppress(ValueError):
        if 0 < (number := int(text or "")) <= LARGEST_ID:
            return number
    return None


class WorkspaceRequest:
    def __init__(self, request: HttpRequest, shell: AdminShell) -> None:
        self.request, self.shell, self.visibility = request, shell, AssetVisibility(request)
        self.may_view = request.user.has_perm(VIEW)
        self.may_correct = self.may_view and request.user.has_perm(CORRECT)
        self.may_decide = self.may_view and request.user.has_perm(DECIDE)
        self._pattern = cache(partial(reverse, args=[_ANY_ID]))  # a large forest has thousands of links

    def url(self, name: str, key: int | None = None) -> str:
        if key is None:
            return reverse(self.shell.prefix + name)
        return self._pattern(self.shell.prefix + name).replace(str(_ANY_ID), str(key))

    def page(self, template: str, title: str, status: int = 200, **context: Any) -> HttpResponse:
        self.request.current_app = self.shell.namespace
        context = {**self.shell.context(self.request), **self._context(), "title": title, **context}
        return TemplateResponse(
            self.request, f"provenance_plugin/workspace/{template}.html", context, status=status
        )

    def fragment(self, template: str, **context: Any) -> SafeString:
        return render_to_string(f"provenance_plugin/workspace/{template}.html", self._context() | context)

    def _context(self) -> dict[str, Any]:
        return {"workspace": self, "ns": self.shell.prefix, "shell_template": self.shell.template}

    def done(self, message: str, url: str, level: int = messages.SUCCESS) -> HttpResponse:
        messages.add_message(self.request, level, message, fail_silently=True)
        return HttpResponseRedirect(url)

    def refused(self, message: str, url: str) -> HttpResponse:
        return self.done(message, url, messages.ERROR)

    def back(self, default: str) -> str:
        """The page that a form came from, if it says and it is on this site."""
        url = self.request.POST.get("next") or self.request.GET.get("next", "")
        return url if url_has_allowed_host_and_scheme(url, {self.request.get_host()}) else default

    def asset(self, asset_id: int) -> Visible:
        return one_or_404(self.visibility.by_id([asset_id]))

    @cached_property
    def sees_no_assets(self) -> bool:
        """An empty list then means that the host's permission is lacking, not that the library is empty."""
        assets = Asset.objects.exclude(source=EXHIBITS.label)
        return assets.exists() and not newest_first(assets, self.visibility.among).rows

    def ticked(self) -> list[Visible]:
        """The assets that a form names, each once."""
        values = (self.request.POST if self.request.method == "POST" else self.request.GET).getlist("asset")
        ids = dict.fromkeys(as_id(text) or 0 for value in values for text in value.split(","))
        seen = self.visibility.by_id(ids)
        if len(seen) < len(ids):
            raise Http404("No such asset.")
        return list(seen.values())

    def paged[M: Model, Row](
        self, everything: QuerySet[M], show: Callable[[Sequence[M]], dict[int, Row]]
    ) -> Page[Row]:
        return newest_first(everything, show, as_id(self.request.GET.get("before")))
