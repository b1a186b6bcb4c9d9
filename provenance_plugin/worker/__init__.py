"""Drives the engine's stages from the database. Only workers run it, as it loads torch and FAISS.

Asset pending -> `reading` -> Content matching -> `matching` -> Content placing -> `placing` -> done
"""

from typing import TYPE_CHECKING

from ..engine.core.errors import ProvenanceError
from ..engine.runtime.memory import quick_imports
from ..queue.dispatch import Role

if TYPE_CHECKING:
    from .loop import Worker


def start_worker(role: Role = Role.ALL) -> "Worker":
    """The import waits until now: neither a web process nor Celery's parent process may load torch."""
    try:
        with quick_imports():
            from .loop import Worker
    except ModuleNotFoundError as error:
        raise ProvenanceError(
            f"This machine cannot analyse pictures, as it lacks {error.name}. "
            "Install Provenance with its dependencies, or run this where the workers are."
        ) from error
    return Worker(role)
