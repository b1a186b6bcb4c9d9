from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from ...queue.dispatch import wake_workers
from ...queue.repair import repair


class Command(BaseCommand):
    help = "Checks the database, the index and the storage against each other, and repairs what differs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--dry-run", action="store_true", help="repair nothing, and exit with 1 if anything differs"
        )
        parser.add_argument(
            "--hashes", action="store_true", help="also read every file, and compare its SHA-256"
        )

    def handle(self, *args: Any, dry_run: bool, hashes: bool, **options: Any) -> None:
        found = {problem: count for problem, count in repair(dry_run=dry_run, hashes=hashes) if count}
        for problem, count in found.items():
            self.stdout.write(f"{problem}: {count}")
        if not found:
            self.stdout.write(_("The database, the index and the storage agree."))
        elif dry_run:
            raise CommandError(_("Run this without --dry-run to repair them."))
        else:
            wake_workers()
            self.stdout.write(_("The repairs are queued. A worker, or provenance_scan, completes them."))
