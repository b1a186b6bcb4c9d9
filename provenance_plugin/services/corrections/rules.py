"""Which of the stored corrections bind the forest now."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.db import transaction

from ...engine.core.records import CorrectionRule, Digest
from ...models import Content, Correction
from ...models.retention import is_kept
from ...queue.dispatch import wake_workers
from ..twins import with_twins


@dataclass(frozen=True)
class Rules:
    """The corrections that bear on some files: directly, or through twins and other corrections."""

    heads: dict[Digest, Digest]  # for each file that is held, the one that stands for all with its pixels
    binding: dict[Correction, CorrectionRule]  # between heads, and oldest first

    @classmethod
    def around(cls, digests: Collection[Digest]) -> Rules:
        from ...engine.lineage.corrections import consistent_subset  # networkx is slow to import

        heads: dict[Digest, Digest] = {}
        found: dict[int, Correction] = {}
        asked: set[Digest] = set()
        while frontier := set(digests) - asked:
            reached = heads_of(frontier)
            heads |= reached
            asked |= frontier | reached.keys()
            found |= Correction.objects.in_force_on(reached).in_bulk()
            digests = [end for correction in found.values() for end in (correction.a, correction.b)]
        rules = {
            correction: replace(correction.rule(), a=heads[correction.a], b=heads[correction.b])
            for _, correction in sorted(found.items())
            if correction.a in heads and correction.b in heads
        }
        kept = set(consistent_subset(list(rules.values())))
        return cls(heads, {correction: rule for correction, rule in rules.items() if rule in kept})


def heads_of(digests: Collection[Digest]) -> dict[Digest, Digest]:
    """For those that are held, and for the other files with their pixels."""
    twins = with_twins(digests).filter(is_kept())
    return {digest: place.stand_in or digest for digest, place in twins.placements().items()}


def rebuild_around(digests: Collection[Digest]) -> None:
    touched = Content.objects.filter(digest__in=digests)
    touched.place_again(urgent=True)
    transaction.on_commit(wake_workers, touched.db)
