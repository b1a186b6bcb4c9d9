"""Saves most of the suite's time, as hundreds of tests start an engine to analyse the same few files."""

import hashlib
import pickle
import threading

from cachetools import LRUCache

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
