"""Loads the engine that can search the index in use."""

import tempfile
from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext as _

from ..conf import config
from ..engine.core.errors import NoWorker
from ..engine.core.records import DeviceChoice, MethodName
from ..engine.stages import Engine
from ..models import GenerationWeights
from .library import DatabaseLibrary


def serving_engine(device: DeviceChoice, *, read_only: bool = False) -> tuple[Engine, DatabaseLibrary]:
    """With the descriptor weights of the index in use, which during an upgrade are the former ones."""
    serving = GenerationWeights.objects.filter(generation__serving=True).select_related("generation").first()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "descriptor.safetensors")
        path.write_bytes(serving.data if serving else b"")
        weights = replace(config().weights, descriptor=path)
        if serving is None or weights.descriptor_version() != serving.generation.version:
            raise NoWorker(_("The index is being made anew, and cannot be searched until it is whole."))
        engine = Engine(weights, MethodName(config().method), device=device)
    return engine, DatabaseLibrary(serving.pk, engine, read_only=read_only)
