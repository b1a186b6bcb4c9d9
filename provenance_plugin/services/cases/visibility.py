"""A case or flag is shown to those who may see each of its files that the library still holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...display.wording import DELETED
from ...models import Case, Flag
from ..visibility import AssetVisibility, Visible


@dataclass(frozen=True)
class VisibleCase:
    case: Case
    subject: Visible | None

    @property
    def title(self) -> str:
        return self.subject.title if self.subject else DELETED


@dataclass(frozen=True)
class VisibleFlag:
    flag: Flag
    flagged: Visible | None
    work: Visible | None

    @property
    def title(self) -> str:
        return self.flagged.title if self.flagged else DELETED

    @property
    def pair(self) -> tuple[Visible, Visible] | None:
        """The work and the flagged file, while both can be compared."""
        if self.work and self.flagged and self.work.asset.content and self.flagged.asset.content:
            return self.work, self.flagged
        return None


def visible_cases(cases: Sequence[Case], visibility: AssetVisibility) -> dict[int, VisibleCase]:
    seen = visibility.by_id(case.subject_id for case in cases if case.subject_id)
    return {
        case.pk: VisibleCase(case, seen.get(case.subject_id or 0))
        for case in cases
        if case.subject_id is None or case.subject_id in seen
    }


def visible_flags(flags: Sequence[Flag], visibility: AssetVisibility) -> dict[int, VisibleFlag]:
    seen = visibility.by_id({end for flag in flags for end in (flag.asset_id, flag.work_id) if end})
    return {
        flag.pk: VisibleFlag(flag, seen.get(flag.asset_id or 0), seen.get(flag.work_id or 0))
        for flag in flags
        if all(end is None or end in seen for end in (flag.asset_id, flag.work_id))
    }
