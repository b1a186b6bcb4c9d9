"""Computes the forests of some contents, from the database as it stood when they were read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from django.utils import timezone

from ..engine.core import records
from ..engine.core.kinship import Placements
from ..engine.core.records import Digest, Placement, Verdict
from ..engine.stages import Engine
from ..models import Content, Correction, Match, Picture, placements_of
from ..models.retention import is_kept
from .library import DatabaseLibrary
from .lost_ancestors import Ids, Loss, all_losses, new_losses, with_lost_ancestor
from .reach import donors_of


class Forests:
    """The donors of the contents' parts are loaded too, but only so that uses can be told."""

    def __init__(self, content_ids: Collection[int], engine: Engine, library: DatabaseLibrary) -> None:
        self._engine, self._library = engine, library
        self.read_at = timezone.now()
        # The contents are read first, so that anything which changes after that shows in their counts.
        self.contents, kept = _contents(content_ids)
        donors, kept_donors = _contents(donors_of(content_ids))
        self.before = placements_of((content.digest, content.lineage) for content in self.contents.values())
        self.gone = self.contents.keys() - kept
        self._donors = {donors[key].digest: key for key in kept_donors}
        self._surviving = {self.contents[key].digest for key in kept} | self._donors.keys()

        rows = Picture.objects.filter(content__in=[*self.contents, *kept_donors])
        self._pictures = library.pictures(rows, bare_parts=True)
        matches = Match.objects.filter(a__in=rows.values("pk"))
        self._verdicts = [
            self._verdict(match)
            for match in matches
            if match.a_id in self._pictures and match.b_id in self._pictures
        ]
        self._files = {picture.digest for picture in self._pictures.values() if not picture.is_part}
        self._corrections = list(Correction.objects.in_force_on(self._files).order_by("pk"))

    @cached_property
    def _all(self) -> Placements:
        return self._rebuild(self._surviving)

    def wholes(self) -> list[records.Picture]:
        return [p for p in self._among(self._surviving)[0] if p.digest in self.before]

    def with_visitor(self, pictures: Sequence[records.Picture], verdicts: Sequence[Verdict]) -> Placements:
        """The forests as they would be with these pictures and verdicts too."""
        ours, stored = self._among(self._surviving)
        everything = {picture.digest: picture for picture in (*pictures, *ours)}
        by_pair = {frozenset((v.a, v.b)): v for v in (*verdicts, *stored) if {v.a, v.b} <= everything.keys()}
        rules = [c.rule() for c in self._corrections if {c.a, c.b} <= self._surviving]
        return self._engine.rebuild(list(everything.values()), list(by_pair.values()), rules)

    @property
    def placements(self) -> dict[Digest, Placement]:
        return {digest: place for digest, place in self._all.items() if digest not in self._donors}

    def donors_that_joined(self) -> set[int]:
        """Those that proved to be in one family with a content, as two copies of a video are."""
        families = {place.family for place in self.placements.values()}
        return {
            key
            for digest, key in self._donors.items()
            if digest in self._all and self._all[digest].family in families
        }

    def follow_up(self) -> list[Verdict]:
        """Compares further pairs that the forests call for, and rebuilds with the verdicts, if any."""
        pictures, verdicts = self._among(self._surviving)
        further = self._library.despite_lost_files(
            lambda: self._engine.follow_up(pictures, verdicts, self.placements, self._library)
        )
        met = {(verdict.b, verdict.a) for verdict in verdicts}  # Inherited verdicts can be this way round.
        further = [verdict for verdict in further if (verdict.a, verdict.b) not in met]
        if further:
            self._verdicts += further
            self._all = self._rebuild(self._surviving)
        return further

    def with_losses(self) -> tuple[dict[Digest, Placement], Mapping[Digest, set[Loss]]]:
        """The placements, each with its `lost_ancestor`, and the losses that this follows from."""
        placements = self.placements
        losses = all_losses(self.contents, placements, self._new_losses() if self.gone else {})
        bereft = with_lost_ancestor(losses)
        return {d: replace(place, lost_ancestor=d in bereft) for d, place in placements.items()}, losses

    def _verdict(self, match: Match) -> Verdict:
        """Only a donor's, or a deleted file's, can be outdated here. Its evidence may have another layout."""
        verdict = match.verdict(self._pictures[match.a_id].digest, self._pictures[match.b_id].digest)
        return verdict if match.version == self._engine.version else replace(verdict, evidence=b"")

    def _new_losses(self) -> dict[Digest, Loss]:
        surviving = self._surviving | {
            content.digest
            for content in self.contents.values()
            if content.successor_id in self.contents.keys() - self.gone
        }
        ever_made = Correction.objects.filter(a__in=self.before) | Correction.objects.filter(
            b__in=self.before
        )
        if not (corrected := {end for pair in ever_made.values_list("a", "b") for end in pair}):
            return new_losses(lambda _: self.before, [], surviving)
        # The stored forests will not do, as a correction may have been made or undone since.
        earlier = {c.digest for c in self.contents.values() if c.lineage or c.digest in corrected}
        in_force = [c for c in self._corrections if {c.a, c.b} <= earlier]
        return new_losses(lambda without: self._rebuild(earlier, without), in_force, surviving)

    def _rebuild(self, files: set[Digest], without: Ids = ()) -> Placements:
        files = files & self._files
        rules = [c.rule() for c in self._corrections if {c.a, c.b} <= files and c.pk not in without]
        return self._engine.rebuild(*self._among(files), rules)

    def _among(self, files: set[Digest]) -> tuple[Sequence[records.Picture], Sequence[Verdict]]:
        files = files & self._files
        pictures = {p.digest: p for p in self._pictures.values() if p.file.digest in files}
        return list(pictures.values()), [v for v in self._verdicts if v.a in pictures and v.b in pictures]


def _contents(ids: Collection[int]) -> tuple[dict[int, Content], set[int]]:
    """By id, and the ids of those that the library keeps."""
    contents = Content.objects.filter(pk__in=ids).in_bulk()
    return contents, set(
        Content.objects.filter(is_kept(), pk__in=ids).values_list("pk", flat=True)
    ) & contents.keys()
