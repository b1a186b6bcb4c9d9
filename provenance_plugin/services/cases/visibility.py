"""Who may see a case or a flag, and which pictures stand for its files.

A flag is shown to those who may see both its files, and a case to those who may see one of its own. For a
file that has been deleted, `services.deletions` answers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from ...display.wording import DELETED
from ...engine.core.records import Digest
from ...models import Asset, Case, Content, Flag, Work
from ..deletions import shown_after_deletion
from ..visibility import AssetVisibility, Visible


def known_assets(keys: Iterable[int], visibility: AssetVisibility) -> dict[int, Visible | None]:
    """Those of which the viewer may be told, with None for one that is deleted."""
    keys = set(keys)
    seen = visibility.by_id(keys)
    return {**dict.fromkeys(shown_after_deletion(keys - seen.keys(), visibility)), **seen}


@dataclass(frozen=True)
class CaseFile:
    """A picture that a case or a flag is about. Its asset may hold another by now, or be gone."""

    holder: Visible | None  # the asset as it is now
    picture: Visible | None  # the asset as it was with this picture, while that can be shown
    kept: Work | None = None  # if only the case still holds the picture for it

    @classmethod
    def of(cls, holder: Visible | None, digest: Digest) -> CaseFile:
        content = holder and holder.asset.content
        return cls(holder, holder if content and content.digest == digest else None)

    @classmethod
    def of_work(cls, holder: Visible | None, work: Work, content: Content | None) -> CaseFile:
        if (file := cls.of(holder, work.digest)).picture or not content:
            return file
        former = Asset(pk=work.asset_key, name=work.name, content=content, first_seen_at=work.first_seen_at)
        if holder:
            title = _("%(title)s (its former picture)") % {"title": holder.title}
        else:
            title = _("%(title)s (deleted)") % {"title": work.name.rpartition("/")[2]}
        return cls(holder, Visible(former, title), work)

    @property
    def title(self) -> str:
        shown = self.picture or self.holder
        return shown.title if shown else str(DELETED)

    @property
    def is_replaced(self) -> bool:
        """Its asset holds another picture, and this one cannot be shown."""
        return bool(self.holder and self.holder.asset.content and not self.picture)


@dataclass(frozen=True)
class VisibleCase:
    case: Case
    file: CaseFile  # the one that stands for it in lists
    works: list[tuple[Work, CaseFile]]

    @property
    def subject(self) -> Visible | None:
        return self.file.holder

    @property
    def title(self) -> str:
        return self.file.title


@dataclass(frozen=True)
class VisibleFlag:
    flag: Flag
    flagged_file: CaseFile
    work_file: CaseFile

    @property
    def flagged(self) -> Visible | None:
        return self.flagged_file.holder

    @property
    def work(self) -> Visible | None:
        return self.work_file.holder

    @property
    def title(self) -> str:
        return self.flagged_file.title

    @property
    def pair(self) -> tuple[Visible, Visible] | None:
        """The two pictures that the flag is about, while both can be compared."""
        work, flagged = self.work_file.picture, self.flagged_file.picture
        return (work, flagged) if work and flagged else None


def visible_works(works: Collection[Work], visibility: AssetVisibility) -> dict[Work, CaseFile]:
    known = known_assets((work.asset_key for work in works), visibility)
    contents = Content.objects.in_bulk({work.digest for work in works}, field_name="digest")
    return {
        work: CaseFile.of_work(known[work.asset_key], work, contents.get(work.digest))
        for work in works
        if work.asset_key in known
    }


def visible_cases(cases: Sequence[Case], visibility: AssetVisibility) -> dict[int, VisibleCase]:
    works = defaultdict(list)
    for work, file in visible_works(list(Work.objects.filter(case__in=cases)), visibility).items():
        works[work.case_id].append((work, file))
    subjects = known_assets((case.subject_key for case in cases if case.pk not in works), visibility)
    shown = {}
    for case in cases:
        if files := [file for _work, file in works[case.pk]]:
            shown[case.pk] = VisibleCase(case, min(files, key=_is_second_best), works[case.pk])
        elif case.subject_key in subjects:
            subject = subjects[case.subject_key]
            picture = subject if subject and subject.asset.content else None
            shown[case.pk] = VisibleCase(case, CaseFile(subject, picture), [])
    return shown


def visible_flags(flags: Sequence[Flag], visibility: AssetVisibility) -> dict[int, VisibleFlag]:
    known = known_assets((key for flag in flags for key in (flag.asset_key, flag.work_key)), visibility)
    flags = [flag for flag in flags if flag.asset_key in known]
    works = {
        flag.pk: CaseFile.of(known[flag.work_key], flag.work_digest)
        for flag in flags
        if flag.work_key in known
    }
    # Where the work's first asset is gone, hidden or changed, the case may have the picture under another.
    lacking = [flag for flag in flags if flag.pk not in works or not works[flag.pk].picture]
    protected = Work.objects.filter(
        case__in={flag.work_case_id for flag in lacking} - {None},
        digest__in={flag.work_digest for flag in lacking},
    )
    twins = defaultdict(list)
    for work, file in visible_works(list(protected), visibility).items():
        twins[work.case_id, work.digest].append(file)
    for flag in lacking:
        if files := twins[flag.work_case_id or 0, flag.work_digest]:
            works[flag.pk] = min(files, key=_is_second_best)
    return {
        flag.pk: VisibleFlag(flag, CaseFile.of(known[flag.asset_key], flag.digest), works[flag.pk])
        for flag in flags
        if flag.pk in works
    }


def _is_second_best(file: CaseFile) -> tuple[bool, bool]:
    return file.picture is None, file.kept is not None
