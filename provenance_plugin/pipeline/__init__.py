"""Drives the engine's stages from the database. Only workers run it, as it loads torch and FAISS.

Asset pending -> `reading` -> Content matching -> `matching` -> Content placing -> `placing` -> done
"""

from typing import TYPE_CHECKING

from ..engine.cores import quick_imports
from ..engine.errors import ProvenanceError
from ..waking import Role

if TYPE_CHECKING:
    from .worker import Worker


def start_worker(role: Role = Role.ALL) -> "Worker":
    """The import waits until now: neither a web process nor Celery's parent process may load torch."""
    try:
        with quick_imports():
            from .worker import Worker
    except ModuleNotFoundError as error:
        raise ProvenanceError(
            f"This machine cannot analyse pictures, as it lacks {error.name}. "
            "Install Provenance with its dependencies, or run this where the workers are."
        ) from error
    return Worker(role)
