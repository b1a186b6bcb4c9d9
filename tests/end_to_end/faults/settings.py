"""The bundled site with short leases, a webhook, and workers that can be made to go wrong."""

import os

from django_app.settings import *  # noqa: F403
from django_app.settings import INSTALLED_APPS, PROVENANCE
from tests.receiver import SECRET

INSTALLED_APPS = [*INSTALLED_APPS, "tests.end_to_end.faults"]
PROVENANCE = PROVENANCE | {
    "LEASE_SECONDS": 2,
    "TIME_LIMIT_SECONDS": 8,
    "SITE_URL": "http://127.0.0.1",
    "WEBHOOKS": [{"URL": os.environ["WEBHOOK_URL"], "SECRET": SECRET}],
}
CELERY_BEAT_SCHEDULE = {
    "often": {"task": "provenance_plugin.analyse_pending", "schedule": 1, "options": {"expires": 2}}
}
