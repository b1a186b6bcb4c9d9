from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from ...sources import FieldSource


class FilerProvenanceConfig(AppConfig):
    name = "provenance_plugin.contrib.filer"
    label = "provenance_filer"
    verbose_name = "Provenance for django-filer"

    def provenance_source(self) -> FieldSource:
        from .source import FileSource

        return FileSource()
