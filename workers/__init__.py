"""The asset library's Celery application. Start a worker with `python -m workers`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "django_app.settings")

app = Celery("asset_library")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_routes={"provenance_plugin.*": {"queue": "provenance"}},
    # One process fills every core, or the GPU, by itself; a second would only load the models again.
    worker_concurrency=1,
    worker_prefetch_multiplier=1,
    # Picks up retries, and work whose wake-up message was lost.
    beat_schedule={
        "provenance": {
            "task": "provenance_plugin.analyse_pending",
            "schedule": 15,
            "options": {"expires": 15},
        },
    },
)
app.autodiscover_tasks()
