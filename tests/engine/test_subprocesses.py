import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from provenance_plugin.engine.core.errors import ProvenanceError
from provenance_plugin.engine.evidence.pair import measure
from provenance_plugin.engine.registration.registrar import KeypointRegistrar
from provenance_plugin.engine.runtime.cores import core_count, shared_out
from provenance_plugin.engine.runtime.subprocesses import Subprocesses


def has_ended(pid, within=20):
    deadline = time.monotonic() + within
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.fixture
def call():
    return Subprocesses().call


def test_each_thread_gets_its_own_answer_however_large(call):
    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(lambda byte: call(bytes.upper, byte * 300_000), [b"a", b"b", b"c"] * 4)
    assert list(answers) == [byte * 300_000 for byte in [b"A", b"B", b"C"] * 4]


def test_a_process_outlasts_errors_printing_and_a_request_to_stop(call):
    pid = call(os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        call(int, "seven")
    call(print, "noise", flush=True)
    os.kill(pid, signal.SIGTERM)
    assert call(os.getpid) == pid != os.getpid()


def test_a_crash_fails_only_the_call_that_it_interrupts(call):
    with pytest.raises(ProvenanceError, match="died"):
        call(os._exit, 3)
    idle = call(os.getpid)
    os.kill(idle, signal.SIGKILL)
    assert has_ended(idle)
    assert call(os.getpid) != idle


def test_a_path_object_on_the_search_path_does_no_harm(call, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, Path("apps")])
    assert call(abs, -1) == 1


def test_the_work_that_is_sent_away_needs_no_torch(call):
    call(id, (KeypointRegistrar, measure))
    assert {"cv2", "torch"}.intersection(call(eval, "[*__import__('sys').modules]")) == {"cv2"}


def test_a_killed_program_leaves_no_process_behind(tmp_path):
    script = tmp_path / "without_a_main_guard.py"
    script.write_text(
        "import os\n"
        "from provenance_plugin.engine.runtime.subprocesses import Subprocesses\n"
        "call = Subprocesses().call\n"
        "print(call(os.getpid), flush=True)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    assert has_ended(int(subprocess.run([sys.executable, script], stdout=subprocess.PIPE).stdout))


@given(st.integers(0, 200), st.integers(1, 20))
def test_batches_hold_everything_in_order_and_leave_no_core_a_longer_share(count, size):
    batches = shared_out(range(count), size)
    assert list(chain(*batches)) == list(range(count))
    assert all(0 < len(batch) <= size for batch in batches)
    shares = [sum(map(len, batches[core :: core_count()])) for core in range(core_count())]
    assert max(shares) == -(-count // core_count())
