"""Runs a worker and its schedule: on the GPU where there is one, and otherwise on the CPU.

Arguments go on to `celery worker`; `--queues=$GPU_QUEUE` makes it a verifier. Any number of these can run,
each with a schedule of its own.
"""

import sys

from celery.bin.celery import celery

from provenance_plugin.engine.runtime.memory import tune_process

tune_process()  # this worker runs nothing but our tasks, and its children inherit the tuning

# Celery's own command, as `app.worker_main` exits with 0 after a crash. This scheduler keeps no file.
worker = ["worker", "--queues=provenance", "--beat", "--scheduler=celery.beat:Scheduler"]
celery(["--app=workers", *worker, *sys.argv[1:]])
