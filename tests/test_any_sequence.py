"""Random sequences of what hosts and people do, checked against a model that knows only pictures by name."""

import io
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import count

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.http import HttpRequest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from provenance_plugin import api
from provenance_plugin.engine.core.kinship import Kinship, kinship
from provenance_plugin.engine.core.records import CorrectionKind, CorrectionRule
from provenance_plugin.engine.folder import FolderLibrary
from provenance_plugin.engine.lineage.corrections import check_consistent
from provenance_plugin.models import Asset, Case, Correction, Flag, Match, Report
from provenance_plugin.services.cases import evidence, review
from provenance_plugin.services.cases.visibility import visible_cases, visible_flags
from provenance_plugin.services.corrections import State, visible_corrections
from provenance_plugin.services.visibility import AssetVisibility
from provenance_plugin.worker.loop import Worker

from .gallery.models import Photo
from .pictures import lineage
from .workspace.reviewing import with_comment

PICTURES = ["master.jpg", "crop.jpg", "mirror.jpg", "cat.jpg"]
pictures, picks = st.sampled_from(PICTURES), st.integers(0, 59)
kinds = st.sampled_from([CorrectionKind.PARENT, CorrectionKind.UNRELATED])
DECISIONS = [outcome for outcome in Flag.Outcome if outcome != Flag.Outcome.OPEN]


def pick(items, number):
    return list(items)[number % len(items)]


class FreshAnalysis:
    """The forests of some of the pictures, made with no database and no history."""

    def __init__(self, engine):
        self.engine, self.library = engine, FolderLibrary(engine)
        self.digests, _ = self.library.read(
            {name: lambda name=name: io.BytesIO(lineage()[name]) for name in PICTURES}
        )
        self.library.match([file.picture for file in self.library.held.values()])
        self.library.place()
        self.placements = cache(self._placements)

    def _placements(self, names, rules):
        held = {self.digests[name] for name in names}
        return self.engine.rebuild(
            [self.library.held[digest].picture for digest in held],
            [verdict for pair, verdict in self.library.found.items() if held.issuperset(pair)],
            [CorrectionRule(rule.kind, self.digests[rule.a], self.digests[rule.b]) for rule in rules],
        )

    def relation(self, work, other, names, rules):
        relation = kinship(self.digests[work], self.digests[other], self.placements(names, rules))
        return None if relation == Kinship.SAME_SCENE else relation


@dataclass
class Claim:
    """What a case ought to protect."""

    works: list[str] = field(default_factory=list)
    rows: set[Photo] = field(default_factory=set)


class Library(RuleBasedStateMachine):
    def __init__(self, fresh, media):
        super().__init__()
        call_command("flush", interactive=False)
        shutil.rmtree(media, ignore_errors=True)
        self.fresh, self.media, self.worker, self.numbers = fresh, media, Worker(), count()
        self.rows = {}  # the name of each one's picture
        self.claims = {}  # by case id
        self.corrections = {}  # on pictures' names, by the correction, until it is undone
        self.decisions = {}  # by flag id: the outcome, and the pair that it is about
        self.reports = 0
        users = get_user_model().objects
        self.admin, self.limited = (
            users.create_superuser("admin"),
            users.create_user("limited", is_staff=True),
        )
        rights = ["view_photo", "view_lineage", "decide_flags"]
        self.limited.user_permissions.set(Permission.objects.filter(codename__in=rights))
        self.hidden = set()  # records that the limited user could not see after the last step

    def file(self, picture, data=None):
        return ContentFile(data or lineage()[picture], f"{next(self.numbers)}-{picture}")

    def settle(self):
        while self.worker.step():
            pass

    @contextmanager
    def changing_no_flag(self):
        flags = Flag.objects.order_by("pk").values_list("relation", "outcome", "withdrawn_at")
        before = list(flags.all())
        yield
        self.settle()
        assert list(flags.all()) == before

    @initialize(
        kind=kinds,
        work=st.sampled_from(PICTURES[:3]),
        embargoed=st.lists(st.booleans(), min_size=3, max_size=3),
    )
    def start_with_a_case(self, work, embargoed, kind):
        for picture, hidden in zip(PICTURES, embargoed, strict=False):
            self.rows[Photo.objects.create(image=self.file(picture), embargoed=hidden)] = picture
        self.protect(PICTURES.index(work))
        self.settle()
        # Every sequence gets a decision and a report to lose, and a correction to undo.
        self.decide(0, Flag.Outcome.LICENSED)
        self.correct(kind, 0, 0)

    @rule(picture=pictures, embargoed=st.booleans())
    def upload(self, picture, embargoed):
        self.rows[Photo.objects.create(image=self.file(picture), embargoed=embargoed)] = picture

    @precondition(lambda self: self.rows)
    @rule(row=picks, picture=pictures)
    def replace(self, row, picture):
        row = pick(self.rows, row)
        row.image = self.file(picture)
        row.save()
        self.rows[row] = picture
        for claim in self.claims.values():
            if row in claim.rows and picture not in claim.works:
                claim.works.append(picture)

    @precondition(lambda self: self.rows)
    @rule(row=picks)
    def edit_metadata(self, row):
        row = pick(self.rows, row)
        row.image = self.file(
            self.rows[row], with_comment(lineage()[self.rows[row]], f"{next(self.numbers)}")
        )
        with self.changing_no_flag():
            row.save()

    @precondition(lambda self: self.rows)
    @rule(row=picks)
    def delete(self, row):
        row = pick(self.rows, row)
        del self.rows[row]
        Photo.objects.filter(pk=row.pk).delete()

    @precondition(lambda self: self.rows)
    @rule()
    def outage(self):
        away = self.media.rename(self.media.with_name("unmounted"))
        try:
            with self.changing_no_flag():
                Asset.objects.read_again(urgent=False)
            self.check()
        finally:
            away.rename(self.media)
        with self.changing_no_flag():
            Asset.objects.read_again(urgent=False)

    @precondition(lambda self: self.rows)
    @rule(row=picks)
    def protect(self, row):
        row = pick(self.rows, row)
        picture = self.rows[row]
        own = [key for key, claim in self.claims.items() if row in claim.rows]
        twins = [key for key, claim in self.claims.items() if picture in claim.works]
        case = api.protect(row.image, rights_holder=f"Holder {next(self.numbers)}")
        assert case.pk == [*own, *twins][0] if own or twins else case.pk not in self.claims
        claim = self.claims.setdefault(case.pk, Claim([picture]))
        claim.rows.add(row)
        if not row.embargoed:  # its case now concerns those who see this row
            self.hidden = {(kind, key) for kind, key in self.hidden if kind is Report}

    @precondition(lambda self: len(set(self.rows.values())) > 1)
    @rule(kind=kinds, a=picks, b=picks)
    def correct(self, kind, a, b):
        a = pick(self.rows, a)
        b = pick([row for row, picture in self.rows.items() if picture != self.rows[a]], b)
        new = CorrectionRule(kind, self.rows[a], self.rows[b])
        try:
            check_consistent([*self.corrections.values(), new])
        except api.Contradiction:
            return
        self.corrections[api.decide(kind, a.image, b.image, by=self.admin)] = new

    @precondition(lambda self: self.corrections)
    @rule(correction=picks)
    def undo(self, correction):
        correction = pick(self.corrections, correction)
        api.undo(correction, by=self.admin)
        del self.corrections[correction]

    @precondition(lambda self: Flag.objects.filter(withdrawn_at=None).exists())
    @rule(flag=picks, outcome=st.sampled_from(DECISIONS))
    def decide(self, flag, outcome):
        flag, everything = (
            pick(Flag.objects.filter(withdrawn_at=None).order_by("pk"), flag),
            self.view(self.admin),
        )
        shown = list(visible_flags([flag], everything).values())
        review.decide(shown, {flag.pk: flag.revision}, outcome, everything, self.admin, "")
        self.decisions[flag.pk] = outcome, self.pair_of(flag, self.expected_flags())
        self.reports += 1

    def pair_of(self, flag, expected):
        work, picture, _ = expected[flag.case_id, flag.asset.object_id]
        return work, picture, flag.relation

    def view(self, user):
        request = HttpRequest()
        request.user = user
        return AssetVisibility(request)

    def held(self):
        return frozenset(
            [*self.rows.values(), *(work for claim in self.claims.values() for work in claim.works)]
        )

    def expected_flags(self):
        """By case and row: the work, the flagged picture and their relation."""
        held = self.held()
        rules = tuple(rule for rule in self.corrections.values() if {rule.a, rule.b} <= held)
        return {
            (case, str(row.pk)): (work, picture, relation)
            for case, claim in self.claims.items()
            for work in reversed(claim.works)  # the earliest has the last word
            for row, picture in self.rows.items()
            if row not in claim.rows and (relation := self.fresh.relation(work, picture, held, rules))
        }

    @invariant()
    def check(self):
        self.settle()
        expected = self.expected_flags()
        self.check_flags_are_those_of_a_fresh_analysis(expected)
        self.check_nothing_is_lost(expected)
        self.check_nobody_sees_more()

    def check_flags_are_those_of_a_fresh_analysis(self, expected):
        standing = Flag.objects.filter(withdrawn_at=None).values_list("case", "asset__object_id", "relation")
        assert sorted(flag[:2] for flag in standing) == sorted(expected)
        # A copy that came after a work's last file went met only its preview, which tells less of order.
        if not Match.objects.filter(from_previews=True).exists():
            assert all(expected[case, row][2] == relation for case, row, relation in standing)

    def check_nothing_is_lost(self, expected):
        everything = self.view(self.admin)
        for shown in visible_cases(list(Case.objects.filter(closed_at=None)), everything).values():
            protected = {file.picture.asset.name.partition("-")[2] for _, file in shown.works}
            assert protected == set(self.claims[shown.case.pk].works)
        assert Case.objects.filter(closed_at=None).count() == len(self.claims)

        for flag in Flag.objects.filter(pk__in=self.decisions):
            outcome, pair = self.decisions[flag.pk]
            if flag.withdrawn_at or self.pair_of(flag, expected) == pair:
                assert flag.outcome == outcome
            else:
                assert (flag.outcome, flag.events.last().kind) == ("open", "reopened")
                del self.decisions[flag.pk]
        assert sum(bool(evidence.thaw(report, everything)) for report in Report.objects.all()) == self.reports

        stored = visible_corrections(list(Correction.objects.filter(undone_at=None)), everything)
        assert {key: shown.state for key, shown in stored.items()} == {
            correction.pk: State.IN_FORCE if {rule.a, rule.b} <= self.held() else State.LAPSED
            for correction, rule in self.corrections.items()
        }

    def check_nobody_sees_more(self):
        limited = self.view(self.limited)
        visible = {
            Case: visible_cases(list(Case.objects.all()), limited),
            Flag: visible_flags(list(Flag.objects.all()), limited),
            Report: [report.pk for report in Report.objects.all() if evidence.thaw(report, limited)],
        }
        hidden = {(kind, row.pk) for kind in visible for row in kind.objects.exclude(pk__in=visible[kind])}
        assert hidden >= self.hidden
        self.hidden = hidden


def test_no_sequence_loses_work_misflags_or_leaks(transactional_db, engine, media):
    fresh = FreshAnalysis(engine)
    run_state_machine_as_test(
        lambda: Library(fresh, media),
        settings=settings(
            max_examples=8,
            stateful_step_count=14,
            phases=[Phase.generate],  # shrinking would take many minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
