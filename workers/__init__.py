"""The asset library's Celery application. Start a worker with `python -m workers`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "django_app.settings")

app = Celery("asset_library")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
