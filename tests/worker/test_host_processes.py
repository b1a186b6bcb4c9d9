"""What we do, and leave alone, in the processes of a host."""

import gc
import signal
import subprocess
import sys
import threading
from functools import cache

import pytest
from celery import Celery
from celery.exceptions import SoftTimeLimitExceeded

from provenance_plugin import tasks
from provenance_plugin.engine.runtime import memory
from provenance_plugin.queue import dispatch
from tests.pictures import lineage

SERVE = """
import sys, time, django
django.setup()
from django_app.library.management.commands.serve import _running
with _running("-c", "import time; print('working', flush=True); time.sleep(600)"):
    time.sleep(600)
"""


@pytest.fixture
def analyse_pending(transactional_db, monkeypatch):
    """The task, in a process that has not run it yet, without the threads that would outlive the test."""
    monkeypatch.setattr(tasks, "_worker", cache(tasks._worker.__wrapped__))
    monkeypatch.setattr(tasks, "_start_background", lambda role: None)
    return tasks.analyse_pending


@pytest.mark.parametrize(
    "options",
    [{"broker_url": "redis://127.0.0.1:1/0", "task_always_eager": True}, {"broker_url": "memory://"}],
)
def test_a_scan_does_the_work_if_no_message_can_leave_the_process(upload, run, monkeypatch, options):
    app = Celery(set_as_current=False, fixups=[])
    app.conf.update(options)
    monkeypatch.setattr(dispatch, "_celery_app", app)
    upload("cat.jpg", lineage()["cat.jpg"])
    assert "1 analysed" in run("provenance_scan")


def test_an_interruption_does_not_reach_a_start_up(analyse_pending, upload, run, monkeypatch):
    starts, interrupted, start_worker = [], threading.Event(), tasks.start_worker

    def interrupt(*arguments):
        if not interrupted.is_set():
            interrupted.set()
            raise SoftTimeLimitExceeded

    def start_under_fire(role):
        while not interrupted.wait(0.05):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)  # as Celery's pool does
        starts.append(role)
        return start_worker(role)

    monkeypatch.setattr(tasks, "start_worker", start_under_fire)
    upload("cat.jpg", lineage()["cat.jpg"])
    tasks._thread().submit(int).result()  # so that the signal finds the task waiting, as a time limit would
    usual = signal.signal(signal.SIGUSR1, interrupt)
    try:
        with pytest.raises(SoftTimeLimitExceeded):
            analyse_pending()
        analyse_pending()
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert len(starts) == 1
    assert "analysed: 1" in run("provenance_status")


def test_a_hosts_allocator_and_collector_are_not_tuned(analyse_pending, upload, run, monkeypatch):
    monkeypatch.setattr(memory, "_is_ours", False)  # other tests run the command line in this process
    frozen = []
    monkeypatch.setattr(gc, "freeze", lambda: frozen.append(True))
    upload("cat.jpg", lineage()["cat.jpg"])
    run("provenance_scan")
    analyse_pending()
    assert (memory._is_ours, frozen) == (False, [])


def test_the_worker_of_a_server_that_is_killed_ends_too():
    with subprocess.Popen([sys.executable, "-c", SERVE], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "working\n"
        server.kill()
        assert server.communicate(timeout=60)[0] == ""  # the pipe closes only when all who hold it have ended
