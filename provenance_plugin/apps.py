from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ProvenanceConfig(AppConfig):
    name = "provenance_plugin"
    verbose_name = "Provenance"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from . import checks, permissions  # noqa: F401
        from .queue import dispatch, hooks
        from .services import deletions

        hooks.connect()
        deletions.connect()
        post_migrate.connect(permissions.create_groups, self)
        dispatch.remember_celery_app()
