from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _

from ....display.forest import Node, draw_forest
from ....engine.core.errors import Contradiction, NotAnalysed
from ....engine.core.kinship import Placements, ancestors_of, head_of
from ....engine.core.records import CorrectionKind, Digest, Placement
from ....models import Correction
from ....services import corrections
from ....services.visibility import Visible
from ...pagination import one_or_404
from ..forms import CorrectionForm
from ..panels import card_of
from ..request import WorkspaceRequest, as_id

_MOST_DRAWN = 40  # files of one family, besides the ticked ones and their ancestors


def correction_list(workspace: WorkspaceRequest) -> HttpResponse:
    page = workspace.paged(
        Correction.objects.filter(part_of=None),
        partial(corrections.visible_actions, visibility=workspace.visibility),
    )
    return workspace.page("corrections", _("Corrections"), tab="corrections", page=page)


def new_correction(workspace: WorkspaceRequest) -> HttpResponse:
    """With a `kind` that is not being saved, the page shows the forest that it would give."""
    ticked, request = workspace.ticked(), workspace.request
    if not ticked:
        return workspace.refused(
            _("Tick the files to correct first."), workspace.back(workspace.url("asset_changelist"))
        )
    given = request.POST if request.method == "POST" else request.GET
    chosen = as_id(given.get("anchor"))
    anchor = next((visible for visible in ticked if visible.asset.pk == chosen), ticked[0])
    others = [visible.asset for visible in ticked if visible != anchor]
    saving = request.method == "POST" and "preview" not in given
    form = CorrectionForm(given if saving else None, len(ticked), initial=given.dict())

    outcome: dict[str, Any] = {}
    try:
        if form.is_valid():
            kind, reason = CorrectionKind(form.cleaned_data["kind"]), form.cleaned_data["reason"]
            corrections.correct(kind, anchor.asset, others, request.user, reason, anchor_moves=True)
            return workspace.done(
                _("The correction is saved."), workspace.url("asset_change", anchor.asset.pk)
            )
        if form["kind"].value() in list(CorrectionKind):
            kind = CorrectionKind(form["kind"].value())
            placements = corrections.foresee(kind, anchor.asset, others, anchor_moves=True)
            outcome["families"] = _drawn(workspace, placements, anchor, ticked)
    except (Contradiction, NotAnalysed) as error:
        outcome["refusal"] = str(error)
    return workspace.page(
        "correct",
        _("Correct lineage"),
        tab="corrections",
        form=form,
        ticked=ticked,
        anchor=anchor,
        corrections=corrections.actions_on([anchor.asset, *others], workspace.visibility),
        **outcome,
    )


@dataclass(frozen=True)
class _DrawnFamily:
    trees: list[list[Node]]
    files: int  # that the viewer may see
    left_out: int
    has_anchor: bool


def _drawn(
    workspace: WorkspaceRequest, placements: Placements, anchor: Visible, ticked: Sequence[Visible]
) -> list[_DrawnFamily]:
    """The chosen file's family comes first."""
    holders = workspace.visibility.holders(placements)
    families: dict[Digest, dict[Digest, Placement]] = defaultdict(dict)
    for digest, place in placements.items():
        families[place.family][digest] = place
    drawn = []
    for family in families.values():
        seen = [digest for digest in family if digest in holders]
        cards = {
            digest: [card_of(workspace, visible, anchor.asset.pk) for visible in holders[digest]]
            for digest in _worth_drawing(family, seen, ticked)
        }
        files = sum(len(holders[digest]) for digest in seen)
        if files:
            left_out = files - sum(map(len, cards.values()))
            drawn.append(
                _DrawnFamily(draw_forest(family, cards), files, left_out, anchor.content.digest in family)
            )
    return sorted(drawn, key=lambda family: (not family.has_anchor, -family.files))


def _worth_drawing(family: Placements, seen: Collection[Digest], ticked: Sequence[Visible]) -> set[Digest]:
    named = {visible.content.digest for visible in ticked} & family.keys()
    named |= {*islice(seen, _MOST_DRAWN)}
    lines = {above for digest in named for above in (head_of(digest, family), *ancestors_of(digest, family))}
    return (named | lines) & set(seen)


def undo(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = one_or_404(
        corrections.visible_actions(list(Correction.objects.filter(pk=key)), workspace.visibility)
    )
    corrections.undo(shown.correction, by=workspace.request.user)
    return workspace.done(
        _("Undone: %(correction)s.") % {"correction": shown.sentence},
        workspace.back(workspace.url("correction_changelist")),
    )
