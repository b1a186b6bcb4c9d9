"""Brings the library over to new code and weights, a batch at a time, while it stays in use.

1. New descriptors are made from the previews. The old index serves, by the old weights in the database.
2. The new index takes over, and the old one is deleted.
3. Each file that another version of the reader read, skipped or passed over is read again.
4. Each content is matched and placed again. Its old verdicts and forest stand until then.
"""

from functools import cached_property

from django.db.models import Max, QuerySet

from ..engine.core.versions import READER_VERSION
from ..engine.media.preview import descriptor_input, open_preview
from ..engine.networks.weights import Weights
from ..engine.retrieval.describer import Describer
from ..engine.stages import Engine
from ..models import (
    Asset,
    Content,
    Descriptor,
    Generation,
    GenerationWeights,
    Preview,
    SnapshotPart,
    exclusively,
)

_DESCRIBED_AT_ONCE = 64
_QUEUED_AT_ONCE = 24
_DELETED_AT_ONCE = 5000


class Upgrade:
    """Making one declares its weights the wanted ones, so the worker that started last has its way."""

    def __init__(self, weights: Weights, engine: Engine) -> None:
        self._weights, self._device, self._threads = weights, engine.device, engine.threads
        self._version = version = engine.version
        descriptors = weights.descriptor_version()
        with exclusively():
            row = Generation.objects.filter(version=descriptors)
            if not row.exists():
                is_first = not Generation.objects.exists()
                GenerationWeights.objects.create(
                    generation=Generation.objects.create(
                        pk=descriptors, version=descriptors, serving=is_first
                    ),
                    data=weights.trained("descriptor").read_bytes(),
                )
            self.generation = row.values_list("pk", flat=True).get()
            Generation.objects.exclude(pk=self.generation).update(wanted_version="", wanted_reader="")
            row.exclude(wanted_version=version).update(wanted_version=version, matched_to=0)
            row.exclude(wanted_reader=READER_VERSION).update(
                wanted_reader=READER_VERSION, unread_to=_newest(Asset)
            )

    def step(self) -> bool:
        generations = {row.pk: row for row in Generation.objects.all()}
        ours = generations.pop(self.generation, None)
        if ours is None or (ours.wanted_version, ours.wanted_reader) != (self._version, READER_VERSION):
            return False
        if not ours.serving:
            self._describe(ours, next(key for key, row in generations.items() if row.serving))
        elif generations:
            _retire(min(generations))
        else:
            return self._read_again(ours) or self._match_again(ours)
        return True

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self._weights, self._device, self._threads)

    def _describe(self, generation: Generation, serving: str) -> None:
        """Goes through the serving index's descriptors, as every picture to be indexed gets one in turn."""
        rest = Descriptor.objects.filter(generation=serving, pk__gt=generation.described_to).order_by("pk")
        batch = dict(rest.values_list("pk", "picture")[:_DESCRIBED_AT_ONCE])
        previews = list(Preview.objects.filter(pk__in=batch.values()))
        vectors = self._describer.descriptors(
            [descriptor_input(open_preview(bytes(preview.jpeg), "RGB")) for preview in previews]
        )
        with exclusively():
            row = self._wanted().filter(serving=False, described_to=generation.described_to)
            if batch and row.update(described_to=max(batch)):
                held = set(rest.filter(pk__lte=max(batch)).values_list("picture", flat=True))
                Descriptor.objects.bulk_create(
                    [
                        Descriptor(generation=generation, picture_id=preview.pk, vector=vector)
                        for preview, vector in zip(previews, vectors, strict=True)
                        if preview.pk in held
                    ],
                    ignore_conflicts=True,
                )
            elif not rest.exists() and row.update(serving=True):
                Generation.objects.exclude(pk=generation.pk).update(serving=False, described_to=0)

    def _read_again(self, generation: Generation) -> bool:
        """The newest first. A file that is missing is read when it comes back."""
        if not generation.unread_to:
            return False
        outdated = Asset.objects.filter(pk__lte=generation.unread_to).exclude(reader=READER_VERSION)
        batch = list(outdated.order_by("-pk").values_list("pk", flat=True)[:_QUEUED_AT_ONCE])
        with exclusively():
            row = self._wanted().filter(unread_to=generation.unread_to)
            if row.update(unread_to=min(batch, default=1) - 1):
                outdated.filter(pk__in=batch, state=Asset.State.READ).recheck(urgent=False)
        return True

    def _match_again(self, generation: Generation) -> bool:
        if (newest := _newest(Content)) <= generation.matched_to:
            return False
        outdated = Content.objects.filter(pk__gt=generation.matched_to).exclude(version=self._version)
        batch = list(outdated.order_by("pk").values_list("pk", flat=True)[:_QUEUED_AT_ONCE])
        with exclusively():
            row = self._wanted().filter(matched_to=generation.matched_to)
            if row.update(matched_to=max(batch, default=newest)):
                outdated.filter(pk__in=batch).exclude(stage=Content.Stage.MATCHING).match_again(urgent=False)
        return bool(batch)

    def _wanted(self) -> QuerySet[Generation]:
        return Generation.objects.filter(pk=self.generation, wanted_version=self._version)


def _newest(model: type[Asset | Content]) -> int:
    return int(model.objects.aggregate(newest=Max("pk", default=0))["newest"])


def _retire(key: str) -> None:
    with exclusively():
        unwanted = Generation.objects.filter(pk=key, serving=False, wanted_version="")
        if unwanted.update(described_to=0):
            for model, most in ((Descriptor, _DELETED_AT_ONCE), (SnapshotPart, 1)):
                batch = model.objects.filter(generation=key).order_by("pk").values("pk")[:most]
                if model.objects.filter(pk__in=batch).only("pk").delete()[0]:
                    return
            unwanted.delete()
