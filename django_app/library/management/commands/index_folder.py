from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.core.signals import setting_changed

from ....folders import add_folder, folder_sources
from ...models import Picture


class Command(BaseCommand):
    help = "Adds a folder to those that are indexed in place. Restart the site afterwards, and then scan."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        folder = folder.expanduser().resolve()
        if any(Path(known["PATH"]) == folder for known in folder_sources(settings.DATA_DIR).values()):
            return  # If it is not mounted, the site still starts, and shows its files as missing.
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        if folder.is_relative_to(Path(settings.MEDIA_ROOT).resolve()):
            raise CommandError(f"{folder} holds the library's own files.")
        if Picture.objects.filter(imported_from__startswith=f"{folder.as_uri()}/").exists():
            # In place, each file would show as a duplicate of its copy.
            self.stdout.write(f"{folder} was copied in before, so its new files are copied too.")
            call_command("import_pictures", folder)
            return
        add_folder(settings.DATA_DIR, folder)
        settings.PROVENANCE = value = settings.PROVENANCE | {"FOLDERS": folder_sources(settings.DATA_DIR)}
        setting_changed.send(type(self), setting="PROVENANCE", value=value, enter=True)
