"""Reads from the stored forests which flags a case should have. It writes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...engine.core.kinship import Kinship, ancestors_of, chain_between, head_of, kinship
from ...engine.core.records import Caveat, Component, Digest
from ...models import Asset, Case, Content, Standing, Work
from ...sources import EXHIBITS
from ..forests import family_of, neighbours_of
from ..uses import places_of


@dataclass(frozen=True)
class Finding:
    """The fields of a flag that follow from the forests."""

    asset_key: int
    digest: Digest
    work_key: int
    work_digest: Digest
    work_case_id: int | None
    relation: Kinship
    second_shot: bool
    places: list[dict[str, Any]]


@dataclass(frozen=True)
class Findings:
    by_asset: dict[int, list[Finding]]
    complete: bool = True  # if not, a picture of the case is yet to get its place, and may have more


@dataclass(frozen=True)
class _Source:
    """A picture that others may have been made from."""

    asset_key: int
    digest: Digest
    case_id: int | None = None  # if it is protected


class Surroundings:
    """A family and its neighbours, read once for all the cases in it."""

    def __init__(self, content: Content) -> None:
        family = family_of(content)
        self.placements = neighbours_of(family) | family.placements()
        placed = Asset.objects.filter(content__digest__in=self.placements).exclude(standing=Standing.PENDING)
        self.assets: dict[Digest, list[int]] = defaultdict(list)
        in_library = placed.exclude(source=EXHIBITS.label).order_by("pk")
        for key, digest in in_library.values_list("pk", "content__digest"):
            self.assets[digest].append(key)

    def copies_of(self, work: Work) -> Iterator[Finding]:
        source = _Source(work.asset_key, work.digest, work.case_id)
        for digest, keys in self.assets.items():
            if relation := self._relation(source, digest):
                yield from self._findings(source, digest, keys, relation)

    def sources_of(self, asset_key: int, digest: Digest) -> list[Finding]:
        """One for each tree with a protected work or, if there is none, the earliest version held."""
        works = Work.objects.in_force().filter(digest__in=self.placements)
        protected = [_Source(work.asset_key, work.digest, work.case_id) for work in works]
        held = [_Source(keys[0], other) for other, keys in self.assets.items()]
        for sources, most in ((protected, None), (held, 1)):
            by_tree: dict[Digest, Finding] = {}
            for source in sorted(sources, key=self._generation):
                if relation := self._relation(source, digest):
                    (finding,) = self._findings(source, digest, [asset_key], relation)
                    by_tree.setdefault(self.placements[source.digest].root, finding)
            if by_tree:
                return list({finding.work_key: finding for finding in by_tree.values()}.values())[:most]
        return []

    def _generation(self, source: _Source) -> int:
        return len(list(ancestors_of(source.digest, self.placements)))

    def _relation(self, source: _Source, digest: Digest) -> Kinship | None:
        if not {source.digest, digest} <= self.placements.keys():  # it has just moved to another family
            return None
        relation = kinship(source.digest, digest, self.placements)
        return None if relation == Kinship.SAME_SCENE else relation

    def _findings(self, source: _Source, digest: Digest, keys: list[int], relation: Kinship) -> list[Finding]:
        uses = self._uses(source.digest, digest) if relation == Kinship.COMPOSITE else []
        places = [{"region": list(use.region), "page": use.page, "seconds": use.seconds} for use in uses]
        ends = [use.donor for use in uses] or [digest]
        second_shot = all(self._may_be_second_shot(source.digest, end) for end in ends)
        return [
            Finding(
                key, digest, source.asset_key, source.digest, source.case_id, relation, second_shot, places
            )
            for key in keys
        ]

    def _uses(self, work: Digest, host: Digest) -> list[Component]:
        placements, head = self.placements, head_of(work, self.placements)
        place = placements[head_of(host, placements)]
        donors = (use.donor for use in place.components if use.donor in placements)
        return places_of(
            place, {key for key in donors if placements[key].root == placements[head].root}, {head}
        )

    def _may_be_second_shot(self, work: Digest, other: Digest) -> bool:
        chain = chain_between(work, other, self.placements)
        links = (self.placements[digest] for digest in chain)
        return any(link.caveat == Caveat.SECOND_SHOT and link.parent in chain for link in links)


class Finder:
    """It reads each family once, so it knows nothing of changes that come after that."""

    def __init__(self) -> None:
        self._read: dict[tuple[int | None, int], Surroundings] = {}

    def findings(self, case: Case) -> Findings:
        if case.closed_at:
            return Findings({})
        if case.kind == Case.Kind.FOUND:
            subject = Asset.objects.select_related("content").filter(pk=case.subject_key).first()
            if subject is None or subject.content is None:
                return Findings({})
            if subject.standing == Standing.PENDING:
                return Findings({}, complete=False)
            sources = self._around(subject.content).sources_of(subject.pk, subject.content.digest)
            return Findings({subject.pk: sources})

        works = list(case.works.all())
        contents = Content.objects.in_bulk({work.digest for work in works}, field_name="digest")
        own = {work.asset_key for work in works}
        found: dict[int, list[Finding]] = {}
        for work in works:  # the earliest first, so that a later version changes no flag's pair
            if content := contents.pop(work.digest, None):
                if not _is_placed(content):
                    return Findings(found, complete=False)
                for finding in self._around(content).copies_of(work):
                    if finding.asset_key not in own:
                        found.setdefault(finding.asset_key, [finding])
        return Findings(found)

    def _around(self, content: Content) -> Surroundings:
        key = content.family_id, 0 if content.family_id else content.pk
        if key not in self._read or content.digest not in self._read[key].placements:
            self._read[key] = Surroundings(content)
        return self._read[key]


def _is_placed(content: Content) -> bool:
    return content.stage == Content.Stage.DONE or bool(content.family_id or content.lineage)
