from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from ..models import Exhibit
from ..permissions import DECIDE
from .base import Shown, Source
from .files import KeptFile


class ExhibitSource(Source):
    """The pictures that the copyright team brought in, which only they may see."""

    model = Exhibit
    label = "provenance_plugin.Exhibit.file"

    def files_of(self, rows: QuerySet[Any]) -> Iterator[tuple[Any, KeptFile]]:
        return (
            (key, KeptFile(bytes(data), name)) for key, data, name in rows.values_list("pk", "file", "name")
        )

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        if request.user.has_perm(DECIDE):
            for key, name in self.rows_among(object_ids).values_list("pk", "name"):
                yield Shown(str(key), _("%(name)s (not in the library)") % {"name": name}, "")


EXHIBITS = ExhibitSource()
