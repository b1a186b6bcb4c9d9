"""Keeps each case's flags in step with the stored forests. Call it inside `exclusively`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from ... import signals
from ...conf import config
from ...engine.core.kinship import Kinship, ancestors_of, kinship
from ...engine.core.records import Digest
from ...models import Asset, Case, Content, Flag, FlagEvent, Notice, Standing
from ...queue.dispatch import wake_workers
from ...sources import EXHIBITS
from ..forests import family_of, neighbours_of


@dataclass(frozen=True)
class _Finding:
    asset: Asset
    digest: Digest
    work: Asset
    relation: Kinship


class Surroundings:
    """A family and its neighbours, read once for all the cases in it."""

    def __init__(self, content: Content) -> None:
        family = family_of(content)
        self.placements = neighbours_of(family) | family.placements()
        placed = Asset.objects.filter(content__digest__in=self.placements).exclude(standing=Standing.PENDING)
        in_library = placed.exclude(source=EXHIBITS.label).select_related("content", "case").order_by("pk")
        self.digests = {asset: asset.content.digest for asset in in_library if asset.content}

    def relatives(self, work: Digest) -> dict[Asset, Kinship]:
        found = {asset: kinship(work, digest, self.placements) for asset, digest in self.digests.items()}
        return {asset: relation for asset, relation in found.items() if relation}

    def findings(self, case: Case, subject: Asset, digest: Digest) -> list[_Finding]:
        if case.kind != Case.Kind.FOUND:
            return [
                _Finding(asset, self.digests[asset], subject, relation)
                for asset, relation in self.relatives(digest).items()
                if asset != subject and relation != Kinship.SAME_SCENE
            ]
        sources = [
            _Finding(subject, digest, work, relation)
            for work, its_digest in self.digests.items()
            if (relation := kinship(its_digest, digest, self.placements)) not in (None, Kinship.SAME_SCENE)
        ]
        return sorted(sources, key=self._claim)[:1]

    def _claim(self, finding: _Finding) -> tuple[bool, int]:
        """A protected work has the best claim to a found picture, and after it the earliest version."""
        protected = hasattr(finding.work, "case") and finding.work.case.closed_at is None
        return not protected, len(list(ancestors_of(self.digests[finding.work], self.placements)))


def review_cases_around(content_ids: Collection[int]) -> None:
    of_subjects = Case.objects.filter(subject__content__in=content_ids).values("pk")
    of_flags = Flag.objects.filter(asset__content__in=content_ids).values("case")
    of_works = Flag.objects.filter(work__content__in=content_ids).values("case")
    review_cases(Case.objects.filter(pk__in=of_subjects.union(of_flags, of_works), closed_at=None))


def review_cases(cases: QuerySet[Case]) -> None:
    surroundings: dict[tuple[int | None, int], Surroundings] = {}
    for case in cases.select_related("subject__content"):
        subject = case.subject
        if subject and (content := subject.content) and subject.standing != Standing.PENDING:
            key = content.family_id, 0 if content.family_id else content.pk
            if key not in surroundings:
                surroundings[key] = Surroundings(content)
            _reconcile(case, surroundings[key].findings(case, subject, content.digest))


def withdraw_flags_of(asset: Asset) -> None:
    withdraw(Flag.objects.filter(Q(asset=asset) | Q(work=asset)), "one of the two files is gone")


def withdraw(flags: QuerySet[Flag], why: str) -> None:
    if ids := list(flags.filter(withdrawn_at=None).values_list("pk", flat=True)):
        Flag.objects.filter(pk__in=ids).update(withdrawn_at=timezone.now(), revision=F("revision") + 1)
        FlagEvent.objects.bulk_create(FlagEvent(flag_id=key, what=f"Withdrawn: {why}") for key in ids)


def _reconcile(case: Case, findings: Iterable[_Finding]) -> None:
    flags = {flag.asset_id: flag for flag in case.flags.all()}
    new = []
    for finding in findings:
        fields = {"work": finding.work, "digest": finding.digest, "relation": finding.relation}
        if flag := flags.pop(finding.asset.pk, None):
            _update(flag, finding)
        else:
            new.append(Flag(case=case, asset=finding.asset, **fields))
    # A file that is being analysed may yet turn out to belong.
    unsupported = Flag.objects.filter(pk__in=[flag.pk for flag in flags.values()])
    withdraw(unsupported.exclude(asset__standing=Standing.PENDING), "the lineage no longer supports it")
    if new:
        _raise(Flag.objects.bulk_create(new))


def _update(flag: Flag, finding: _Finding) -> None:
    events = []
    if flag.withdrawn_at:
        events.append("Raised again: the lineage supports it once more")
    if flag.digest != finding.digest and flag.outcome != Flag.Outcome.OPEN:
        flag.outcome = Flag.Outcome.OPEN
        events.append("Reopened: the flagged file was replaced")
    if events or (flag.work_id, flag.digest, flag.relation) != (
        finding.work.pk,
        finding.digest,
        finding.relation,
    ):
        flag.work, flag.digest, flag.relation = finding.work, finding.digest, finding.relation
        flag.withdrawn_at, flag.revision = None, flag.revision + 1
        flag.save()
        FlagEvent.objects.bulk_create(FlagEvent(flag=flag, what=what) for what in events)


def _raise(flags: list[Flag]) -> None:
    due = {webhook.key: timezone.now() for webhook in config().webhooks}
    if config().email_to:
        waiting = Notice.objects.filter(channel=Notice.EMAIL, lease=None, failures=0).first()
        due[Notice.EMAIL] = (
            waiting.available_at if waiting else timezone.now() + timedelta(minutes=config().digest_minutes)
        )
    Notice.objects.bulk_create(
        Notice(flag=flag, channel=channel, available_at=at) for flag in flags for channel, at in due.items()
    )
    if due:
        transaction.on_commit(wake_workers, flags[0]._state.db)
    signals.send_on_commit(
        signals.derivative_flagged, lambda: ({"sender": Flag, "flag": flag} for flag in flags)
    )
