from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.management.base import BaseCommand, CommandError
from django.utils.text import slugify
from tqdm import tqdm

from provenance_plugin import api
from provenance_plugin.engine.media.files import files_under

from ...models import Collection, Picture

_LONGEST_NAME = Collection._meta.get_field("name").max_length


def _as_text(name: str) -> str:
    """A file system may hold names that are not valid UTF-8."""
    return name.encode(errors="replace").decode()


class Command(BaseCommand):
    help = "Copies a folder's files into a collection, passing over those imported before; or makes the demo."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path)

    def handle(self, *args: Any, folder: Path | None, verbosity: int, **options: Any) -> None:
        if folder is None:
            self._make_demo()
            return
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        folder = folder.resolve()
        collection, _ = Collection.objects.get_or_create(name=_as_text(folder.name)[:_LONGEST_NAME])
        imported = set(Picture.objects.exclude(imported_from="").values_list("imported_from", flat=True))
        paths = [path for path in files_under(folder) if path.as_uri() not in imported]
        for path in tqdm(paths, "Importing", unit="file", disable=not verbosity):
            name = _as_text(path.name)
            try:
                with path.open("rb") as file:
                    Picture.objects.create(
                        title=Path(name).stem,
                        file=File(file, name),
                        collection=collection,
                        imported_from=path.as_uri(),
                    )
            except OSError as error:
                self.stderr.write(f"Passed over {path}: {error.strerror or error}")

    def _make_demo(self) -> None:
        from ...demo import demo_files

        if not Picture.objects.exists():
            collection, _ = Collection.objects.get_or_create(name="Demo")
            for demo in demo_files():
                file = ContentFile(demo.data, f"{slugify(demo.title)}.{demo.extension}")
                Picture.objects.create(title=demo.title, credit=demo.credit, file=file, collection=collection)
            first = Picture.objects.earliest("pk")
            api.protect(first.file, rights_holder=first.credit, licence_note="Protected only as an example.")
