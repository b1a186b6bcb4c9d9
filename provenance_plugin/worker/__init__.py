"""Drives the engine's stages from the database. Only workers run it, as it loads torch and FAISS.

Asset pending -> `ingest` -> Content matching -> `match` -> Content placing -> `rebuild` -> done
"""

import importlib
import threading
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from ..engine.core.errors import ProvenanceError
from ..engine.runtime.memory import quick_imports
from ..queue.dispatch import Role

if TYPE_CHECKING:
    from .loop import Worker

_importing = threading.Lock()


def start_worker(role: Role = Role.ALL) -> Worker:
    import_engine()
    from .loop import Worker

    return Worker(role)


def import_engine() -> None:
    """It waits until now, as neither a web process nor Celery's parent process may load torch."""
    try:
        with _importing, quick_imports():  # two threads that import torch at once can see half of it
            importlib.import_module(".loop", __name__)
    except ModuleNotFoundError as error:
        raise ProvenanceError(
            _(
                "This machine cannot analyse pictures, as it lacks %(module)s. "
                "Install Provenance with its dependencies, or run this where the workers are."
            )
            % {"module": error.name}
        ) from error
