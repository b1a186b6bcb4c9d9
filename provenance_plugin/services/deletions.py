"""Who may see the record of an asset after its row is deleted: those who could see the row at that moment.

The host's rule needs the row, so it is asked for each reviewer just before the row goes. Where that did not
happen, as after a deletion in raw SQL, only superusers are left.
"""

import logging
from collections.abc import Collection, Iterator
from typing import Any

from django.apps import apps
from django.core.signals import setting_changed
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import HttpRequest

from ..models import Asset, Case, Correction, DeletedAsset, Flag, Report, Work
from ..models.chunks import in_chunks
from ..permissions import CORRECT, DECIDE
from ..sources import locate, sources_of
from .users import users_with
from .visibility import AssetVisibility

logger = logging.getLogger(__name__)


def shown_after_deletion(asset_ids: Collection[int], visibility: AssetVisibility) -> set[int]:
    """Those of these assets that are deleted, and of which this viewer may still be told."""
    viewers = dict(DeletedAsset.objects.filter(pk__in=asset_ids).values_list("pk", "viewers"))
    # An asset outlasts its row until a worker comes by, and by then the host may have reused the row's key.
    assets = list(Asset.objects.filter(pk__in=asset_ids))
    present = {asset.pk for asset in assets if asset.pk not in viewers}
    deleted = set(asset_ids) - present - locate(asset for asset in assets if asset.pk in viewers).keys()
    if visibility.request is None:
        return deleted
    user = visibility.request.user
    is_superuser = getattr(user, "is_superuser", False)
    return {key for key in deleted if viewers.get(key, {}).get(str(user.pk), is_superuser)}


def on_record() -> Q:
    """The assets that a case, a flag, a frozen report or a correction names."""
    asset = OuterRef("pk")
    return Q(
        Exists(Flag.objects.filter(asset=asset))
        | Exists(Flag.objects.filter(work=asset))
        | Exists(Work.objects.filter(asset=asset))
        | Exists(Case.objects.filter(subject=asset))
        | Exists(Report.objects.filter(assets=asset))
        | Exists(Correction.objects.filter(a_asset=asset))
        | Exists(Correction.objects.filter(b_asset=asset))
    )


def remember_viewers(assets: QuerySet[Asset], using: str | None = None) -> None:
    """Call it while their rows still exist. It is stored once the deletion, in `using`, has committed."""
    if not (named := list(assets.filter(on_record()))):
        return
    viewers: dict[int, dict[str, bool]] = {asset.pk: {} for asset in named}
    for user in {*users_with(DECIDE), *users_with(CORRECT)}:
        request = HttpRequest()
        request.method, request.user = "GET", user
        try:
            with transaction.atomic(using):
                seen = AssetVisibility(request).among(named)
        except Exception:  # the host's rule may need more of a request than its user
            logger.exception("Could not ask the host whether %s may see a row that is being deleted.", user)
            continue
        for key, answers in viewers.items():
            answers[str(user.pk)] = key in seen

    def store() -> None:
        DeletedAsset.objects.bulk_create(
            [DeletedAsset(key=key, viewers=answers) for key, answers in viewers.items()],
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["viewers"],
        )

    transaction.on_commit(store, using, robust=True)


def connect() -> None:
    for model in apps.get_models():
        if sources_of(model):
            pre_delete.connect(_before_deletion, model)


def _before_deletion(sender: type[Model], instance: Model, using: str, origin: Any, **kwargs: Any) -> None:
    """Nothing here may fail the host's deletion."""
    try:
        with transaction.atomic(using):
            for rows in _batches(instance, origin, using):
                for source in sources_of(sender):
                    ids = [source.object_id(row) for row in rows]
                    remember_viewers(Asset.objects.filter(source=source.label, object_id__in=ids), using)
    except Exception:
        logger.exception("Could not record who may see %r, which is being deleted.", instance)


def _batches(instance: Model, origin: Any, using: str) -> Iterator[list[Model]]:
    """Django signals each row of a deleted queryset in turn. Asking about them together is far quicker."""
    done: set[Any] = set()
    if isinstance(origin, QuerySet) and origin.model is type(instance):
        done = vars(origin).setdefault("_provenance_remembered", done)
        if not done:
            for chunk in in_chunks(origin.using(using)):
                done.update(row.pk for row in chunk)
                yield list(chunk)
    if instance.pk not in done:
        yield [instance]


@receiver(setting_changed)
def _reconnect(setting: str, **kwargs: Any) -> None:
    if setting == "PROVENANCE":
        connect()
