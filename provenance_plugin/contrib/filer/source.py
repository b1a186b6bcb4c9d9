from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from filer.models import File, FolderPermission
from filer.settings import FILER_IMAGE_MODEL
from filer.utils.loader import load_model

from ...sources import FieldSource
from ...sources.base import Shown
from ...sources.files import StoredFile


class FileSource(FieldSource):
    """All of filer's files, since it keeps a TIFF or HEIC master as a plain `File`, not an `Image`."""

    def __init__(self) -> None:
        super().__init__(File, "file")

    def files_of(self, rows: QuerySet[Any]) -> Iterator[tuple[Any, StoredFile | None]]:
        storages = self.field.storages  # type: ignore[attr-defined]
        for key, name, is_public in rows.values_list("pk", "file", "is_public"):
            yield key, StoredFile(storages["public" if is_public else "private"], name) if name else None

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        """Those that filer's folder listing shows with their picture."""
        user = request.user
        if not (getattr(user, "is_staff", False) and user.has_perm("filer.can_use_directory_listing")):
            return
        files = self.rows().filter(pk__in=list(object_ids))
        if not user.is_superuser:
            folders = FolderPermission.objects.get_read_id_list(user)
            readable = Q(folder__isnull=False) if folders == "All" else Q(folder__in=folders)
            files = files.filter(readable | Q(owner=user) | Q(folder=None, is_public=True))
        image = load_model(FILER_IMAGE_MODEL)._meta
        columns = (
            "pk",
            "name",
            "original_filename",
            "polymorphic_ctype__app_label",
            "polymorphic_ctype__model",
        )
        for key, name, original, *kind in files.values_list(*columns):
            page = "_".join(kind) if kind == [image.app_label, image.model_name] else "filer_file"
            yield Shown(
                str(key), name or original or _("unnamed file"), reverse(f"admin:{page}_change", args=[key])
            )
