"""What viewer.html and findings.html need, for the pages that include them."""

from typing import Any

from ...services.compare import Comparison, compare
from ...services.visibility import Visible
from .request import WorkspaceRequest, as_id
from .use_cards import preview_url


def comparison_context(workspace: WorkspaceRequest, first: Visible, second: Visible) -> dict[str, Any]:
    use = as_id(workspace.request.GET.get("use")) or 1
    comparison = compare(first, second, workspace.visibility, use)
    first_image, second_image = image_urls(workspace, comparison)
    return {"comparison": comparison, "use": use, "first_image": first_image, "second_image": second_image}


def image_urls(workspace: WorkspaceRequest, comparison: Comparison) -> list[str]:
    """For a use, one of the two is the page or frame that holds it."""
    assets = [comparison.first.asset, comparison.second.asset]
    urls = [preview_url(workspace, key) for key in assets]
    for use in comparison.uses:
        if use.shown:
            host = 0 if use.in_first else 1
            urls[host] = preview_url(workspace, assets[host], use.page, use.seconds)
    return urls
