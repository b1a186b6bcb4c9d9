import json
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from ...engine.result import as_json
from ...export import library_analysis
from ...status import count_assets


class Command(BaseCommand):
    help = "Prints the library's forests, with each file's storage name as its path."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["json"], default="json")

    def handle(self, *args: Any, **options: Any) -> None:
        counts = count_assets()
        if unfinished := counts["pending"] + counts["failing"]:
            self.stderr.write(
                f"{unfinished} files are not fully analysed yet; provenance_scan finishes them."
            )
        self.stdout.write(json.dumps(as_json(library_analysis()), indent=1))
