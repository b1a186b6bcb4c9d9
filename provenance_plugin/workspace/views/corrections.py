from functools import partial

from django.http import HttpResponse

from ... import corrections
from ...access import one_or_404
from ...engine.errors import Contradiction, NotAnalysed
from ...engine.records import ConstraintKind
from ...models import Decision
from ..desk import Desk, as_id
from ..forms import CorrectionForm


def correction_list(desk: Desk) -> HttpResponse:
    page = desk.paged(Decision.objects.all(), partial(corrections.visible_decisions, sight=desk.sight))
    return desk.page("corrections", "Corrections", tab="corrections", page=page)


def new_correction(desk: Desk) -> HttpResponse:
    ticked, request = desk.ticked(), desk.request
    if not ticked:
        return desk.refused("Tick the files to correct first.", desk.back(desk.url("asset_changelist")))
    chosen = as_id(request.POST.get("anchor"))
    anchor = next((visible for visible in ticked if visible.asset.pk == chosen), ticked[0])
    form = CorrectionForm(request.POST if request.method == "POST" else None, len(ticked))
    if form.is_valid():
        kind, reason = ConstraintKind(form.cleaned_data["kind"]), form.cleaned_data["reason"]
        others = [visible.asset for visible in ticked if visible != anchor]
        try:
            corrections.correct(kind, anchor.asset, others, request.user, reason)
        except Contradiction as error:
            form.add_error(None, f"{error} Undo the earlier correction, if it was wrong.")
        except NotAnalysed as error:
            form.add_error(None, str(error))
        else:
            return desk.done("The correction is saved.", desk.url("asset_change", anchor.asset.pk))
    digests = [visible.content.digest for visible in ticked if visible.asset.content]
    earlier = corrections.visible_decisions(list(Decision.objects.in_force_on(digests)), desk.sight)
    return desk.page(
        "correct",
        "Correct lineage",
        tab="corrections",
        form=form,
        ticked=ticked,
        anchor=anchor,
        corrections=earlier.values(),
    )


def undo(desk: Desk, key: int) -> HttpResponse:
    shown = one_or_404(corrections.visible_decisions(list(Decision.objects.filter(pk=key)), desk.sight))
    corrections.undo(shown.decision, by=desk.request.user)
    return desk.done(f"Undone: {shown.sentence}.", desk.back(desk.url("decision_changelist")))
