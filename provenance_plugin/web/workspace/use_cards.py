"""Uses as uses.html draws them: the page or frame, with the place outlined."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Page, Paginator
from django.utils.http import urlencode

from ...display.wording import place_in_words
from ...services.uses import Use
from ...services.visibility import Visible
from .request import WorkspaceRequest

_USES_A_PAGE = 24


@dataclass(frozen=True)
class UseCard:
    use: Use
    other: Visible | None  # the end of the use that is not the file whose page this is
    is_other_version: bool  # the host shows another file of this one's tree
    place: str
    image_url: str
    outline: str  # the points of an SVG polygon in the unit square


@dataclass(frozen=True)
class UseCards:
    rows: list[UseCard]
    page: Page[Use]
    parameter: str


def use_cards(workspace: WorkspaceRequest, subject: Visible, uses: Sequence[Use], parameter: str) -> UseCards:
    """One page of `uses`; the query's `parameter` says which."""
    page = Paginator(uses, _USES_A_PAGE).get_page(workspace.request.GET.get(parameter))
    return UseCards([_card(workspace, subject, use) for use in page], page, parameter)


def _card(workspace: WorkspaceRequest, subject: Visible, use: Use) -> UseCard:
    part, is_host = use.component, use.host == subject
    left, top, right, bottom = part.region
    return UseCard(
        use,
        other=use.picture if is_host else use.host,
        is_other_version=not is_host and use.picture != subject,
        place=place_in_words(part.page, part.seconds),
        image_url=preview_url(workspace, use.host.asset.pk, part.page, part.seconds),
        outline=f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}",
    )


def preview_url(
    workspace: WorkspaceRequest, asset_id: int, page: int | None = None, seconds: float | None = None
) -> str:
    """Of one page or frame of a file or, with neither, of the whole."""
    place = {name: str(value) for name, value in (("page", page), ("seconds", seconds)) if value is not None}
    return workspace.url("asset_preview", asset_id) + (f"?{urlencode(place)}" if place else "")
