from django.apps import AppConfig


class ProvenanceConfig(AppConfig):
    name = "provenance_plugin"
    verbose_name = "Provenance"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from . import checks, hooks, waking  # noqa: F401

        hooks.connect()
        waking.remember_celery_app()
