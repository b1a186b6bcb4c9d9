"""What host code may call. See docs/integration.md.

With a `request`, results hold only what its user may see. Without one they hold the whole library, and
permissions are the caller's to check.
"""

from dataclasses import dataclass
from datetime import date
from typing import IO, Any

from django.db.models.fields.files import FieldFile
from django.http import HttpRequest

from .engine.core.errors import Contradiction, NotAnalysed, NoWorker, ProvenanceError, UnreadablePicture
from .engine.core.records import CorrectionKind, Relation
from .models import Asset, Case, Correction, Flag, Standing
from .models.cases import Work
from .services import corrections
from .services.cases import lifecycle
from .services.relatives import Lineage, lineage_of_asset
from .services.search import WAIT_SECONDS, Hit, ask, hits
from .services.visibility import AssetVisibility
from .sources import asset_of

__all__ = [
    "Asset",
    "Case",
    "Check",
    "Contradiction",
    "Decision",
    "Flag",
    "Hit",
    "Lineage",
    "NoWorker",
    "NotAnalysed",
    "ProvenanceError",
    "Relation",
    "Standing",
    "UnreadablePicture",
    "check",
    "decide",
    "lineage",
    "protect",
    "search",
    "undo",
]


Decision = Correction  # the name that the user docs give it


@dataclass(frozen=True)
class Check:
    hits: list[Hit]
    is_duplicate: bool  # one of `hits` has the very same pixels
    is_copy: bool  # one of `hits` comes from the same capture
    is_protected: bool  # it is a copy of a protected work, or shows one, whoever may see that work


def lineage(file: FieldFile, *, request: HttpRequest | None = None) -> Lineage:
    """Raises `NotAnalysed` for a file that is in no source, not queued yet, or hidden from the request."""
    visibility = AssetVisibility(request)
    for visible in visibility.among([asset_of(file)]).values():
        return lineage_of_asset(visible.asset, visibility)
    raise NotAnalysed("This file is not tracked, or not available to you.")


def search(
    file: IO[bytes], *, request: HttpRequest | None = None, timeout: float = WAIT_SECONDS
) -> list[Hit]:
    """The closest first. Raises `NoWorker` or `UnreadablePicture`; an empty list means no match."""
    return hits(ask(file, timeout), AssetVisibility(request))


def check(file: IO[bytes], *, request: HttpRequest | None = None, timeout: float = WAIT_SECONDS) -> Check:
    """For deciding whether to accept an upload. Raises as `search` does."""
    found = ask(file, timeout)
    visible = hits(found, AssetVisibility(request))
    reproduced = {finding.digest for finding in found if finding.is_reproduced}
    return Check(
        visible,
        is_duplicate=any(hit.relation == Relation.IDENTICAL for hit in visible),
        is_copy=any(hit.relation in (Relation.IDENTICAL, Relation.DERIVATIVE) for hit in visible),
        is_protected=Work.objects.in_force().filter(digest__in=reproduced).exists(),
    )


def decide(
    kind: str, a: FieldFile, b: FieldFile | None = None, *, by: Any = None, reason: str = ""
) -> Correction:
    """Record a person's decision about one file (`original`) or two, and have their families rebuilt.

    Raises `Contradiction` if it cannot hold together with earlier decisions.
    """
    if (CorrectionKind(kind) == CorrectionKind.ORIGINAL) != (b is None):
        raise TypeError(f"{kind!r} takes {'one file' if b else 'two files'}.")
    anchor, *others = (_read(file) for file in (a, b) if file is not None)
    return corrections.correct(CorrectionKind(kind), anchor, others, by, reason)[0]


def undo(decision: Correction, *, by: Any = None) -> None:
    """The decision stays on record, as undone."""
    corrections.undo(decision, by=by)


def protect(
    file: FieldFile,
    *,
    rights_holder: str = "",
    licence_note: str = "",
    licensee: str = "",
    licence_ends: date | None = None,
    by: Any = None,
) -> Case:
    """Flag every other asset in its tree, now and from now on. The file need not be analysed yet.

    If its picture already has a case, that one is returned, and only its empty fields are filled in.
    """
    if (asset := asset_of(file, create=True)) is None:
        raise NotAnalysed(f"{file.name!r} is in no source.")
    if asset.name != file.name:  # what was analysed is the file that this one has replaced
        asset.content = None
    licence = {"licence_note": licence_note, "licensee": licensee, "licence_ends": licence_ends}
    return lifecycle.protect([asset], by=by, visibility=None, rights_holder=rights_holder, **licence)[0]


def _read(file: FieldFile) -> Asset:
    asset = asset_of(file)
    if asset is None or asset.content is None or asset.name != file.name:
        raise NotAnalysed(f"{file.name!r} has not been analysed: it is pending, skipped, or in no source.")
    return asset
