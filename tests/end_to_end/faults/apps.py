"""Traps for workers. A test sets one by creating a file in DATA_DIR, and one worker springs it."""

import faulthandler
import os
import signal
import time
from functools import cache, wraps

from django.apps import AppConfig
from django.conf import settings

KILLS, HANGS = b"kills its decoder", b"hangs its decoder"


def springs(name):
    try:
        (settings.DATA_DIR / name).unlink()
    except FileNotFoundError:
        return False
    return True


def trap(owner, attribute, stage):
    """Goes off once the stage has done its work, and before that is stored."""
    work = getattr(owner, attribute)

    @wraps(work)
    def trapped(*args, **kwargs):
        result = work(*args, **kwargs)
        if springs(f"kill-{stage}"):
            os.kill(os.getpid(), signal.SIGKILL)
        if springs(f"pause-{stage}"):
            faulthandler.cancel_dump_traceback_later()  # however long the test takes, this is no hang
            while not springs("resume"):
                time.sleep(0.02)
        return result

    setattr(owner, attribute, trapped)


@cache
def set_traps():
    from provenance_plugin.engine.media import read
    from provenance_plugin.engine.stages import Engine
    from provenance_plugin.worker import rebuild

    for stage in ("describe", "match", "rebuild"):
        trap(Engine, stage, stage)
    trap(rebuild, "review_cases_around", "store")  # inside the transaction that finishes a rebuild
    decode = read.decode

    def poisoned(file, **options):
        file.seek(0)
        start = file.read(200)
        if KILLS in start:
            os.kill(os.getpid(), signal.SIGSEGV)
        if HANGS in start:
            time.sleep(3600)
        return decode(file, **options)

    read.decode = poisoned


def log_analysis(asset, **kwargs):
    with (settings.DATA_DIR / "analysed").open("a") as log:
        log.write(f"{asset.name.rpartition('/')[2]}\n")


class FaultsConfig(AppConfig):
    name = "tests.end_to_end.faults"

    def ready(self):
        from provenance_plugin import signals, worker
        from provenance_plugin.worker import notify

        trap(notify, "_payload", "notify")  # A process delivers notices before its engine has loaded.
        start_worker = worker.start_worker
        worker.start_worker = lambda *role: set_traps() or start_worker(*role)
        signals.analysed.connect(log_analysis)
