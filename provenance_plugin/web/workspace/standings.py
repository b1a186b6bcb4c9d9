"""An asset's standing in a list, which standings.js keeps up to date."""

from django.utils.html import format_html
from django.utils.translation import gettext as _

from ...display.wording import reason_in_words
from ...models import Asset, Standing
from ...services.visibility import Visible
from ..pagination import Page
from .request import WorkspaceRequest


def standing_in_words(asset: Asset, *, with_reason: bool) -> str:
    standing = _("Missing") if asset.is_missing else str(asset.shown_standing.label)
    return f"{standing}: {reason}" if with_reason and (reason := _reason(asset)) else standing


def _reason(asset: Asset) -> str:
    if asset.trouble:
        return reason_in_words(asset.trouble)
    if asset.content and asset.content.trouble:  # not spelled out, as it could name a hidden relative
        return _("comparing it failed; provenance_status has the reason")
    return _("waiting for a worker") if asset.shown_standing == Standing.PENDING else ""


def render_standing(workspace: WorkspaceRequest, asset: Asset, *, with_reason: bool = False) -> str:
    return format_html(
        '<span data-standing-of="{}" data-from="{}"{}{}>{}</span>',
        asset.pk,
        workspace.url("asset_standings"),
        " data-with-reason" * with_reason,
        "" if asset.is_settled else " data-waiting",
        standing_in_words(asset, with_reason=with_reason),
    )


def table_rows(workspace: WorkspaceRequest, page: Page[Visible]) -> list[tuple[Visible, bool, str]]:
    """For asset_table.html. Files that were ticked on other pages come first, to stay in sight."""
    ticked = workspace.ticked()
    return [
        (visible, visible in ticked, render_standing(workspace, visible.asset, with_reason=True))
        for visible in [*ticked, *(row for row in page.rows if row not in ticked)]
    ]
