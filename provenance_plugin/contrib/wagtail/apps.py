from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from ...sources import FieldSource


class WagtailProvenanceConfig(AppConfig):
    name = "provenance_plugin.contrib.wagtail"
    label = "provenance_wagtail"
    verbose_name = "Provenance for Wagtail"

    def provenance_source(self) -> FieldSource:
        from .source import ImageSource

        return ImageSource()

    def ready(self) -> None:
        from ...display.shells import shells
        from .shell import SHELL

        shells.insert(0, SHELL)
