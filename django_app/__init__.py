"""A small asset library that hosts the plugin as any other site would."""

# Django must load the Celery application, so that uploads can wake its workers.
from workers import app as celery_app

__all__ = ["celery_app"]
