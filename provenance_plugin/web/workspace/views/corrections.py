from functools import partial

from django.http import HttpResponse

from ....engine.core.errors import Contradiction, NotAnalysed
from ....engine.core.records import CorrectionKind
from ....models import Correction
from ....services import corrections
from ...pagination import one_or_404
from ..forms import CorrectionForm
from ..request import WorkspaceRequest, as_id


def correction_list(workspace: WorkspaceRequest) -> HttpResponse:
    page = workspace.paged(
        Correction.objects.all(), partial(corrections.visible_corrections, visibility=workspace.visibility)
    )
    return workspace.page("corrections", "Corrections", tab="corrections", page=page)


def new_correction(workspace: WorkspaceRequest) -> HttpResponse:
    ticked, request = workspace.ticked(), workspace.request
    if not ticked:
        return workspace.refused(
            "Tick the files to correct first.", workspace.back(workspace.url("asset_changelist"))
        )
    chosen = as_id(request.POST.get("anchor"))
    anchor = next((visible for visible in ticked if visible.asset.pk == chosen), ticked[0])
    form = CorrectionForm(request.POST if request.method == "POST" else None, len(ticked))
    if form.is_valid():
        kind, reason = CorrectionKind(form.cleaned_data["kind"]), form.cleaned_data["reason"]
        others = [visible.asset for visible in ticked if visible != anchor]
        try:
            corrections.correct(kind, anchor.asset, others, request.user, reason)
        except Contradiction as error:
            form.add_error(None, f"{error} Undo the earlier correction, if it was wrong.")
        except NotAnalysed as error:
            form.add_error(None, str(error))
        else:
            return workspace.done("The correction is saved.", workspace.url("asset_change", anchor.asset.pk))
    digests = [visible.content.digest for visible in ticked if visible.asset.content]
    earlier = corrections.visible_corrections(
        list(Correction.objects.in_force_on(digests)), workspace.visibility
    )
    return workspace.page(
        "correct",
        "Correct lineage",
        tab="corrections",
        form=form,
        ticked=ticked,
        anchor=anchor,
        corrections=earlier.values(),
    )


def undo(workspace: WorkspaceRequest, key: int) -> HttpResponse:
    shown = one_or_404(
        corrections.visible_corrections(list(Correction.objects.filter(pk=key)), workspace.visibility)
    )
    corrections.undo(shown.correction, by=workspace.request.user)
    return workspace.done(
        f"Undone: {shown.sentence}.", workspace.back(workspace.url("correction_changelist"))
    )
