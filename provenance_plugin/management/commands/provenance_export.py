from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from ...models import Family
from ...queue.status import count_unanalysed
from ...services.exports import FORMATS, collect
from ...services.visibility import AssetVisibility


class Command(BaseCommand):
    help = "Prints the library's forests, with each file's storage name as its path."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=FORMATS, default="json")
        parser.add_argument("--family", type=int, metavar="ID", help="only this one, as the admin numbers it")

    def handle(self, *args: Any, format: str, family: int | None, **options: Any) -> None:
        if family is not None and not Family.objects.filter(pk=family).exists():
            raise CommandError(f"There is no family {family}.")
        counts = count_unanalysed()
        if unfinished := counts["pending"] + counts["failing"]:
            self.stderr.write(
                f"{unfinished} files are not fully analysed yet; provenance_scan finishes them."
            )
        self.stdout.write(FORMATS[format].write(collect(AssetVisibility(None), family)))
