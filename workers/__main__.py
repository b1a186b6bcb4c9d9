"""Runs a worker and its schedule: on the GPU where there is one, and otherwise on the CPU.

Arguments go on to `celery worker`; `--queues=$GPU_QUEUE` makes it a verifier. Any number of these can run,
each with a schedule of its own.
"""

import sys
import tempfile

from . import app

with tempfile.TemporaryDirectory() as folder:
    app.worker_main(["worker", "--queues=provenance", "--beat", f"--schedule={folder}/beat", *sys.argv[1:]])
