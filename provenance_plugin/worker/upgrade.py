"""Brings the library over to new weights, a batch at a time, while it stays in use.

1. New descriptors are made from the previews. The old index serves, by the old weights in the database.
2. The new index takes over, and the old one is deleted.
3. Each content is matched and placed again. Its old verdicts and forest stand until then.
"""

import hashlib
from functools import cached_property

from django.db.models import Max, QuerySet

from ..engine.media.preview import descriptor_input, open_preview
from ..engine.networks.weights import Weights
from ..engine.retrieval.describer import Describer
from ..models import Content, Descriptor, Generation, Preview, exclusively

_DESCRIBED_AT_ONCE = 64
_MATCHED_AT_ONCE = 24
_DELETED_AT_ONCE = 5000


class Upgrade:
    """Making one declares its weights the wanted ones, so the worker that started last has its way."""

    def __init__(self, weights: Weights, version: str) -> None:
        self._weights, self._version = weights, version
        descriptor = weights.trained("descriptor").read_bytes()
        self.generation = hashlib.sha256(descriptor).hexdigest()[:12]
        row = Generation.objects.filter(pk=self.generation)
        with exclusively():
            if not row.exists():
                Generation.objects.create(
                    pk=self.generation, weights=descriptor, serving=not Generation.objects.exists()
                )
            Generation.objects.exclude(pk=self.generation).update(wanted_version="")
            row.exclude(wanted_version=version).update(wanted_version=version, matched_to=0)

    def step(self) -> bool:
        generations = {row.pk: row for row in Generation.objects.defer("weights")}
        ours = generations.pop(self.generation, None)
        if ours is None or ours.wanted_version != self._version:
            return False
        if not ours.serving:
            self._describe(ours)
        elif generations:
            _retire(min(generations))
        else:
            return self._match_again(ours)
        return True

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self._weights)

    def _describe(self, generation: Generation) -> None:
        rest = Preview.objects.filter(pk__gt=generation.described_to).order_by("pk")
        previews = list(rest[:_DESCRIBED_AT_ONCE])
        vectors = self._describer.descriptors(
            [descriptor_input(open_preview(bytes(preview.jpeg), "RGB")) for preview in previews]
        )
        with exclusively():
            row = self._wanted().filter(serving=False, described_to=generation.described_to)
            if previews and row.update(described_to=previews[-1].pk):
                held = set(rest.filter(pk__lte=previews[-1].pk).values_list("pk", flat=True))
                Descriptor.objects.bulk_create(
                    [
                        Descriptor(generation=generation, content_id=preview.pk, vector=vector)
                        for preview, vector in zip(previews, vectors, strict=True)
                        if preview.pk in held
                    ],
                    ignore_conflicts=True,
                )
            elif not rest.exists() and row.update(serving=True):
                Generation.objects.exclude(pk=generation.pk).update(serving=False, described_to=0)

    def _match_again(self, generation: Generation) -> bool:
        newest = Content.objects.aggregate(newest=Max("pk", default=0))["newest"]
        if newest <= generation.matched_to:
            return False
        outdated = Content.objects.filter(pk__gt=generation.matched_to).exclude(version=self._version)
        batch = list(outdated.order_by("pk").values_list("pk", flat=True)[:_MATCHED_AT_ONCE])
        with exclusively():
            if (
                self._wanted()
                .filter(matched_to=generation.matched_to)
                .update(matched_to=max(batch, default=newest))
            ):
                Content.objects.filter(pk__in=batch).exclude(stage=Content.Stage.MATCHING).match_again(
                    urgent=False
                )
        return bool(batch)

    def _wanted(self) -> QuerySet[Generation]:
        return Generation.objects.filter(pk=self.generation, wanted_version=self._version)


def _retire(key: str) -> None:
    with exclusively():
        unwanted = Generation.objects.filter(pk=key, serving=False, wanted_version="")
        if unwanted.update(described_to=0):
            batch = Descriptor.objects.filter(generation=key).order_by("pk").values("pk")[:_DELETED_AT_ONCE]
            if not Descriptor.objects.filter(pk__in=batch).delete()[0]:
                unwanted.delete()
