from typing import Any

from django.core.management.base import BaseCommand
from django.utils.timesince import timesince

from ...models import Family, WorkerSighting
from ...status import count_assets, troubled_assets


class Command(BaseCommand):
    help = "Prints counts by state, skipped and failing files with their reasons, and each worker's device."

    def handle(self, *args: Any, **options: Any) -> None:
        for state, count in {**count_assets(), "families": Family.objects.count()}.items():
            self.stdout.write(f"{state + ':':10}{count}")
        workers = WorkerSighting.objects.order_by("host")
        for worker in workers:
            self.stdout.write(
                f"device:   {worker.device} on {worker.host}, last seen {timesince(worker.seen_at)} ago"
            )
        if not workers:
            self.stdout.write("device:   none, as no worker or scan has run yet")
        for asset in troubled_assets().select_related("content").order_by("pk").iterator():
            trouble = asset.trouble or (asset.content and asset.content.trouble)
            # Quoted, so that a file's name cannot send control characters to the terminal.
            self.stdout.write(f"{asset.name!r} ({asset.source} {asset.object_id}): {trouble}")
