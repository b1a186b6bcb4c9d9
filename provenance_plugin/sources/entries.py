"""What the sources that need no model share: their rows are ours, and the settings say who sees them."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage, storages
from django.db.models import QuerySet
from django.http import HttpRequest

from ..models.entries import Entry
from .audience import Audience
from .base import BadSource, Shown, Source
from .files import EntryFile, StoredFile

LONGEST_OBJECT_ID = 255


class EntrySource(Source):
    model = Entry
    setting: ClassVar[str]  # the key of PROVENANCE that lists this kind
    kind: ClassVar[str]
    option_types: ClassVar[dict[str, tuple[type, ...]]] = {
        "PATH": (str, Path),
        "STORAGE": (str,),
        "PREFIX": (str,),
        "VIEWERS": (list, tuple),
    }

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._check(name, options)
        self.name, self.label = name, self.label_for(name)
        self.viewers = Audience.named(options.get("VIEWERS", ()))
        self.prefix = "/".join(PurePosixPath(options.get("PREFIX", "").strip("/")).parts)
        self._path, self._alias = options.get("PATH"), options.get("STORAGE", "")

    @classmethod
    def label_for(cls, name: str) -> str:
        return f"provenance_plugin.{cls.kind}.{name}"

    def _check(self, name: str, options: Mapping[str, Any]) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name)):
            raise BadSource("its name must be up to 100 letters, digits, hyphens and underscores.")
        if not isinstance(options, Mapping):
            raise BadSource("its options must be a dict.")
        for key, value in options.items():
            if key not in self.option_types:
                raise BadSource(f"{key!r} is no option. The options are {', '.join(self.option_types)}.")
            if not isinstance(value, self.option_types[key]):
                raise BadSource(f"{key!r} must be a {self.option_types[key][0].__name__}.")
        if ("PATH" in options) == ("STORAGE" in options):
            raise BadSource("give either 'PATH' or 'STORAGE'.")
        if "PATH" in options and not Path(options["PATH"]).is_absolute():
            raise BadSource("'PATH' must be absolute.")
        if "STORAGE" in options and options["STORAGE"] not in settings.STORAGES:
            raise BadSource(f"STORAGES has no {options['STORAGE']!r}.")
        if ".." in options.get("PREFIX", "").split("/"):
            raise BadSource("'PREFIX' must not hold '..'.")

    @property
    def storage(self) -> Storage:
        return FileSystemStorage(self._path) if self._path else storages[self._alias]

    def rows(self) -> QuerySet[Entry]:
        return Entry.objects.filter(source=self.label)

    def rows_among(self, object_ids: Collection[str]) -> QuerySet[Entry]:
        return self.rows().filter(object_id__in=list(object_ids))

    def files_of(self, rows: QuerySet[Any]) -> Iterator[tuple[Any, EntryFile]]:
        storage, columns = self.storage, ("object_id", "name", "location", "digest", "sidecars")
        for object_id, name, location, digest, sidecars in rows.values_list(*columns):
            stored, *beside = (StoredFile(storage, name_at(one)) for one in (location, *sidecars))
            yield object_id, EntryFile(stored, name, digest, tuple(beside))

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        if self.is_open_to(request.user):
            rows = self.rows_among(object_ids).only("object_id", "name", "title", "url")
            yield from (Shown(entry.object_id, str(entry), entry.url) for entry in rows)

    def is_open_to(self, user: Any) -> bool:
        return self.viewers.includes(user)


def location_of(storage_name: str) -> str:
    return quote(storage_name, errors="surrogateescape")


def name_at(location: str) -> str:
    return unquote(location, errors="surrogateescape")


def as_text(name: str) -> str:
    """What every database can store."""
    return name.replace("\0", "?").encode(errors="replace").decode()


def object_id_for(name: str) -> str:
    """The name itself, if it fits the column."""
    if len(name) <= LONGEST_OBJECT_ID and name == as_text(name):
        return name
    return f"sha256:{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()}"
