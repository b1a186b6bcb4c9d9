"""Saves most of the suite's time, as hundreds of tests start an engine to analyse the same few files."""

import hashlib
import os
import pickle
import threading
from functools import partial
from itertools import groupby

from cachetools import LRUCache, cached
from django.apps import apps
from django.db import transaction

from provenance_plugin.engine.lineage.methods import load_method
from provenance_plugin.engine.networks.stccnn import STCCNN
from provenance_plugin.engine.retrieval.describer import Describer
from provenance_plugin.engine.runtime.subprocesses import Subprocesses
from provenance_plugin.models import Generation, GenerationWeights, WorkerHeartbeat, WriteLock

from .pictures import write_files

_OF_THE_WORKER = Generation, GenerationWeights, WorkerHeartbeat, WriteLock


class _Replies:
    """What came of each request, pickled so that no test can change another's copy."""

    def __init__(self):
        self._replies, self._lock = LRUCache(200 << 20, getsizeof=len), threading.Lock()

    def to(self, request, work):
        key = hashlib.sha256(pickle.dumps(request)).digest()
        with self._lock:
            reply = self._replies.get(key)
        if reply is None:
            reply = pickle.dumps(work())
            with self._lock:
                self._replies[key] = reply
        return pickle.loads(reply)


class RememberingSubprocesses:
    """Subprocesses keep nothing between calls, so the same request would get the same reply."""

    def __init__(self):
        self._subprocesses, self._replies = Subprocesses(), _Replies()

    def call(self, work, /, *args, **kwargs):
        return self._replies.to((work, args, kwargs), lambda: self._subprocesses.call(work, *args, **kwargs))


class RememberingDescriber(Describer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._replies = _Replies()

    def descriptors(self, inputs):
        return self._replies.to([pixels.tobytes() for pixels in inputs], partial(super().descriptors, inputs))


def _state_of(*paths):
    return tuple((path, path.stat().st_mtime_ns) for path in paths)


@cached(LRUCache(2), lambda weights, device, threads: (weights.descriptor_version(), device))
def describer(weights, device, threads):
    return RememberingDescriber(weights, device, threads)


@cached(LRUCache(2), lambda name, weights: (name, _state_of(*weights.folder.glob("*.safetensors"))))
def method(name, weights):
    return load_method(name, weights)


class Verifiers:
    load = cached(LRUCache(2), _state_of)(STCCNN.load)


class RememberedLibrary:
    """The rows and files that analysing some uploads leaves, to be put back for the next test."""

    def __init__(self, media):
        self._files = {
            path.relative_to(media): (path.read_bytes(), path.stat()) for path in media.rglob("*.*")
        }
        models = (
            model for app in ("gallery", "provenance_plugin") for model in apps.all_models[app].values()
        )
        self._rows = [
            row
            for model in models
            if not model._meta.proxy and model not in _OF_THE_WORKER
            for row in model._base_manager.all()
        ]

    def restore(self, media):
        write_files(media, {path: data for path, (data, _) in self._files.items()})
        for path, (_, stat) in self._files.items():
            os.utime(media / path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        with transaction.atomic():
            for model, rows in groupby(self._rows, type):
                model._base_manager.bulk_create(rows)  # This sends no signal.
