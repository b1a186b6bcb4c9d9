"""Says what a file would add to the part of the library that a viewer may see, and keeps nothing of it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import IO, Any

from django.db.models import Q

from ...engine.core.csv_text import csv_header, csv_lines
from ...engine.core.errors import UnreadablePicture
from ...engine.core.kinship import head_of
from ...engine.core.records import Digest, FileInfo, Placement
from ...engine.core.worklists import Holding
from ...engine.core.worklists.delivery import COLUMNS, Finding, check_delivery
from ...engine.core.worklists.wording import as_cells
from ...models import Asset, Content, Work, placements_of
from ...permissions import DECIDE
from ..cases.visibility import visible_works
from ..search import answer_to
from ..visibility import AssetVisibility, Visible
from .holdings import assets_holding, holdings_from

MOST_AT_ONCE = 20  # Each file takes a worker up to a second, and a request must not outlast a proxy.
SKIPPED = "skipped"
_WAIT_SECONDS = 50  # Longer than a search's, as a large family is rebuilt for it.
_COLUMNS = (*COLUMNS, "match_asset", "case", "reason")
CSV_HEADER = csv_header(_COLUMNS)


@dataclass(frozen=True)
class Checked:
    name: str
    finding: Finding | None = None
    match: Visible | None = None
    case: int | None = None  # that protects the match
    reason: str = ""  # why there is no finding

    @property
    def status(self) -> str:
        return self.finding.status if self.finding else SKIPPED

    def as_row(self) -> dict[str, Any]:
        """For CSV and REST."""
        if self.finding:
            row = self.finding.as_row(self.name, self.match.asset.name if self.match else None)
        else:
            row = {"path": self.name, "status": SKIPPED, "match": None, "grounds": [], "doubtful": False}
        asset = self.match and self.match.asset.pk
        return row | {"match_asset": asset, "case": self.case, "reason": self.reason or None}

    def as_csv(self) -> str:
        return csv_lines([as_cells(self.as_row(), _COLUMNS)])


def check_file(name: str, file: IO[bytes], visibility: AssetVisibility) -> Checked:
    """Raises `NoWorker`. A hidden file is no match, and only the copyright team hears of protected works."""
    try:
        forecast = answer_to(file, _WAIT_SECONDS, with_forecast=True)["forecast"]
    except UnreadablePicture as error:
        return Checked(name, reason=str(error))
    delivered = Holding(0, FileInfo.from_dict(forecast["file"]), tuple(forecast["size"]), None)
    tree = {digest: Placement.from_dict(place) for digest, place in forecast["tree"].items()}
    donors = {use.donor for use in tree[head_of(delivered.file.digest, tree)].components}
    contents = _with_families({*tree, *donors})
    placements = placements_of((content.digest, content.lineage) for content in contents.values()) | tree

    # A file that is missing, or has been replaced or deleted, is not held.
    assets = assets_holding(contents).exclude(state__in=[Asset.State.MISSING, Asset.State.PENDING])
    seen = visibility.among(assets.select_related("content"))
    held = holdings_from((visible.asset for visible in seen.values()), contents)
    works = _works(contents.values(), visibility)
    (finding,) = check_delivery([delivered], held, list(works), placements)
    if finding.match in works:
        return Checked(name, finding, *works[finding.match])
    return Checked(name, finding, seen[finding.match.key] if finding.match else None)


def _with_families(digests: Collection[Digest]) -> dict[int, Content]:
    named = dict(Content.objects.filter(digest__in=digests).values_list("pk", "family"))
    return Content.objects.filter(Q(pk__in=named) | Q(family__in={*named.values()} - {None})).in_bulk()


def _works(contents: Iterable[Content], visibility: AssetVisibility) -> dict[Holding, tuple[Visible, int]]:
    """Each with its picture and its case. A case keeps a work whose asset has gone."""
    if visibility.request and not visibility.request.user.has_perm(DECIDE):
        return {}
    works = Work.objects.in_force().filter(digest__in=[content.digest for content in contents])
    found = {}
    for work, file in visible_works(list(works), visibility).items():
        if file.picture:
            content = file.picture.content
            holding = Holding(work.pk, content.file_info(), (content.width, content.height), None)
            found[holding] = file.picture, work.case_id
    return found
