from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from ...queue.status import count_unanalysed
from ...services.exports import FORMATS, export
from ...services.visibility import AssetVisibility


class Command(BaseCommand):
    help = "Prints the library's forests in UTF-8, with each file's storage name as its path."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=FORMATS, default="json")
        parser.add_argument("--family", type=int, metavar="ID", help="only this one, as the admin numbers it")

    def handle(self, *args: Any, format: str, family: int | None, **options: Any) -> None:
        pieces = export(FORMATS[format], AssetVisibility(None), family)
        if pieces is None:
            raise CommandError(f"There is no family {family}.")
        counts = count_unanalysed()
        if unfinished := counts["pending"] + counts["failing"]:
            self.stderr.write(
                f"{unfinished} files are not fully analysed yet; provenance_scan finishes them."
            )
        # Standard output would encode as the locale says. A caller's StringIO has no buffer, and takes text.
        if hasattr(self.stdout, "buffer"):
            self.stdout.flush()
            self.stdout.buffer.writelines(pieces)
            self.stdout.flush()
        else:
            for piece in pieces:
                self.stdout.write(piece.decode(), ending="")
