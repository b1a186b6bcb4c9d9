"""Saves most of the suite's time, as hundreds of tests start an engine to analyse the same few files."""

import hashlib
import pickle
import threading

from cachetools import LRUCache, cached

from provenance_plugin.engine.retrieval.describer import Describer
from provenance_plugin.engine.runtime.subprocesses import Subprocesses


class RememberingSubprocesses:
    """Subprocesses keep nothing between calls, so the same request would get the same reply."""

    def __init__(self):
        self._subprocesses, self._lock = Subprocesses(), threading.Lock()
        self._replies = LRUCache(200 << 20, getsizeof=len)

    def call(self, work, /, *args, **kwargs):
        request = hashlib.sha256(pickle.dumps((work, args, kwargs))).digest()
        with self._lock:
            reply = self._replies.get(request)
        if reply is None:
            reply = pickle.dumps(self._subprocesses.call(work, *args, **kwargs))
            with self._lock:
                self._replies[request] = reply
        return pickle.loads(reply)


class RememberingDescriber(Describer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._made = {}

    def descriptors(self, inputs):
        batch = hashlib.sha256(b"".join(pixels.tobytes() for pixels in inputs)).digest()
        if batch not in self._made:
            self._made[batch] = super().descriptors(inputs)
        return self._made[batch]


def remembering_describers():
    """One for each set of weights and device."""

    def key(weights, device, threads):
        return weights.descriptor_version(), device

    return cached(LRUCache(2), key)(lambda *arguments: RememberingDescriber(*arguments))
