"""Faults against PostgreSQL, Redis, and two Celery workers on each of the CPU and GPU queues."""

import multiprocessing
import os
import shutil
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib import import_module

import pytest
import redis

from benchmarks.servers import POSTGRES_FOLDERS, Postgres, free_port, wait_for
from tests.pictures import groups, lineage, opened, parents, photo, saved
from tests.receiver import receiver

from .conftest import Site, program
from .faults.apps import HANGS, KILLS

FILES = lineage()
COPIES = dict.fromkeys(["crop.jpg", "mirror.jpg", "small.webp"], "open")


def become_host(environment):
    os.environ.update(environment)
    import_module("django").setup()


def perform(name, arguments):
    return import_module("tests.end_to_end.faults.host").perform(name, arguments)


class Cluster(Site):
    def __init__(self, folder, stack, postgres=None, redis_port=None):
        super().__init__(folder, stack)
        self.port, self.workers = redis_port, []
        self.postgres, self.hook = postgres, stack.enter_context(receiver())
        self.environment |= {
            "DJANGO_SETTINGS_MODULE": "tests.end_to_end.faults.settings",
            "WEBHOOK_URL": self.hook.url,
        }
        if postgres:
            self.environment |= {"DATABASE_URL": postgres.url, "GPU_QUEUE": "gpu"}
        if redis_port:
            self.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{redis_port}/0"
        self.manage("migrate")
        context = multiprocessing.get_context("spawn")
        self._host = stack.enter_context(ProcessPoolExecutor(1, context, become_host, [self.environment]))

    def kill_redis(self):
        os.killpg(self.redis.pid, signal.SIGKILL)
        self.redis.wait()

    def start_worker(self, *arguments):
        self.workers.append(self.start(sys.executable, *arguments))

    def wait_for(self, condition):
        """Fails at once if a worker has ended, as it would otherwise take every later test its full wait."""

        def is_met():
            assert [worker.args for worker in self.workers if worker.poll() is not None] == []
            return condition()

        wait_for(is_met)

    def do(self, name, *arguments):
        return self._host.submit(perform, name, arguments).result()

    def trap(self, name):
        (self.folder / name).touch()

    def wait_until_sprung(self, name):
        self.wait_for(lambda: not (self.folder / name).exists())

    def settle(self):
        self.wait_for(lambda: self.do("is_idle"))
        return self.do("state")

    def start_with_protected_master(self):
        self.do("upload", {"master.jpg": FILES["master.jpg"]})
        self.do("protect", "master.jpg")
        self.settle()
        return {name: data for name, data in FILES.items() if name != "master.jpg"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    program("initdb", *POSTGRES_FOLDERS)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres("-F"))
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), stack, postgres, free_port())
        cluster.start_redis(cluster.port)
        for queue in ("provenance", "gpu"):
            options = [f"--queues={queue}", "--concurrency=2", f"--hostname={queue}", "--without-mingle"]
            cluster.start_worker("-m", "workers", *options)
        yield cluster


@pytest.fixture
def cluster(servers):
    servers.do("clear")
    servers.settle()
    shutil.rmtree(servers.folder / "media", ignore_errors=True)
    (servers.folder / "analysed").write_text("")
    servers.hook.accepted.clear()
    return servers


@pytest.fixture
def assert_sound(analyze):
    def compare_with_a_quiet_run(cluster, files, flags, analysed=None, parent_of=None):
        state, quiet = cluster.settle(), analyze(files)
        assert parents(state) == parents(quiet) | (parent_of or {})
        assert [groups(state, key) for key in ("family", "tree")] == [
            groups(quiet, key) for key in ("family", "tree")
        ]
        assert (state["contents"], state["flags"]) == (len(set(files.values())), flags)
        assert sorted(call.data["flag"] for call in cluster.hook.accepted) == state["flag_ids"]
        log, expected = cluster.folder / "analysed", Counter(analysed or list(files))
        wait_for(lambda: len(log.read_text().split()) >= expected.total())  # signals follow the commit
        assert Counter(log.read_text().split()) == expected
        return state

    return compare_with_a_quiet_run


@pytest.mark.parametrize("stage", ["describe", "match", "rebuild", "store", "notify"])
def test_a_worker_is_killed(cluster, assert_sound, stage):
    rest = cluster.start_with_protected_master()
    cluster.trap(f"kill-{stage}")
    cluster.do("upload", rest)
    cluster.wait_until_sprung(f"kill-{stage}")
    assert_sound(cluster, FILES, COPIES)


def test_tasks_are_delivered_again_and_again(cluster, assert_sound):
    cluster.do("upload", cluster.start_with_protected_master())
    for _ in range(20):
        cluster.do("wake_again")
        time.sleep(0.03)
    assert_sound(cluster, FILES, COPIES)


def test_redis_is_down_during_uploads(cluster, assert_sound):
    rest = cluster.start_with_protected_master()
    cluster.kill_redis()
    cluster.do("upload", rest)
    cluster.start_redis(cluster.port)
    assert_sound(cluster, FILES, COPIES)


def test_redis_is_flushed(cluster, assert_sound):
    cluster.do("upload", cluster.start_with_protected_master())
    for _ in range(20):
        redis.Redis("127.0.0.1", cluster.port).flushall()
        time.sleep(0.03)
    assert_sound(cluster, FILES, COPIES)


@pytest.mark.parametrize("stage", ["match", "store"])
def test_postgresql_restarts(cluster, assert_sound, stage):
    rest = cluster.start_with_protected_master()
    cluster.trap(f"pause-{stage}")
    cluster.do("upload", rest)
    cluster.wait_until_sprung(f"pause-{stage}")
    cluster.postgres.crash()
    cluster.trap("resume")
    cluster.wait_until_sprung("resume")
    cluster.postgres.start()
    assert_sound(cluster, FILES, COPIES)


@pytest.mark.parametrize("stage", ["describe", "match", "rebuild"])
def test_copies_arrive_at_two_workers_at_once(cluster, assert_sound, stage):
    """The first worker stands still in the middle of a stage while the second takes the others."""
    files = {"crop.jpg": FILES["crop.jpg"], "twin.jpg": FILES["crop.jpg"], "master.jpg": FILES["master.jpg"]}
    cluster.trap(f"pause-{stage}")
    cluster.do("upload", {"crop.jpg": files["crop.jpg"]})
    cluster.wait_until_sprung(f"pause-{stage}")
    cluster.do("upload", {name: files[name] for name in ("twin.jpg", "master.jpg")})
    cluster.wait_for(lambda: "master.jpg" in (cluster.folder / "analysed").read_text())
    cluster.trap("resume")
    cluster.wait_until_sprung("resume")
    assert_sound(cluster, files, {})


def test_two_families_merge_while_people_decide_on_one(cluster, assert_sound):
    files, master = {}, opened(FILES["master.jpg"])
    for side, box in {"left": (0, 0, 290, 400), "right": (310, 0, 600, 400)}.items():
        files[f"{side}.jpg"] = saved(master.crop(box), quality=85)
        files[f"{side}-small.jpg"] = saved(opened(files[f"{side}.jpg"]).reduce(2), quality=80)
    cluster.do("upload", files)
    cluster.do("protect", "left.jpg")
    assert cluster.settle()["flags"] == {"left-small.jpg": "open"}
    cluster.trap("pause-rebuild")
    cluster.do("upload", {"master.jpg": FILES["master.jpg"]})
    cluster.wait_until_sprung("pause-rebuild")
    cluster.do("license_flags")
    cluster.do("set_parent", "right.jpg", "left.jpg")
    cluster.trap("resume")
    cluster.wait_until_sprung("resume")
    flags = dict.fromkeys(["master.jpg", "right.jpg", "right-small.jpg"], "open") | {
        "left-small.jpg": "licensed"
    }
    assert_sound(
        cluster, files | {"master.jpg": FILES["master.jpg"]}, flags, parent_of={"left.jpg": "right.jpg"}
    )


@pytest.mark.parametrize("stage", ["describe", "match"])
def test_files_are_replaced_and_deleted_while_they_are_analysed(cluster, assert_sound, stage):
    """The other worker reads each change first. Otherwise the earlier file may finish, and be announced."""
    cluster.start_with_protected_master()
    cluster.trap(f"pause-{stage}")
    cluster.do("upload", {"crop.jpg": FILES["small.webp"]})
    cluster.wait_until_sprung(f"pause-{stage}")
    cluster.do("replace", "crop.jpg", FILES["crop.jpg"])
    cluster.wait_for(lambda: cluster.do("has_read_every_change"))
    cluster.trap("resume")
    cluster.wait_until_sprung("resume")
    cluster.settle()

    cluster.trap(f"pause-{stage}")
    cluster.do("upload", {"mirror.jpg": FILES["mirror.jpg"]})
    cluster.wait_until_sprung(f"pause-{stage}")
    cluster.do("delete", "mirror.jpg")
    cluster.wait_for(lambda: cluster.do("has_read_every_change"))
    cluster.trap("resume")
    cluster.wait_until_sprung("resume")
    assert_sound(cluster, {name: FILES[name] for name in ("master.jpg", "crop.jpg")}, {"crop.jpg": "open"})


def test_an_upload_is_rolled_back_and_a_check_is_made_inside_a_transaction(cluster, assert_sound):
    cluster.do("upload", cluster.start_with_protected_master(), True)
    assert cluster.do("check_in_a_transaction", FILES["crop.jpg"])
    assert_sound(cluster, {"master.jpg": FILES["master.jpg"]}, {})


@pytest.mark.parametrize("poison", [KILLS, HANGS])
def test_a_poisonous_file_is_set_aside_while_its_batch_mates_finish(cluster, assert_sound, poison):
    rest = cluster.start_with_protected_master()
    cluster.do("upload", {"poison.jpg": saved(photo("moon"), comment=poison), **rest})
    state = assert_sound(cluster, FILES, COPIES)
    assert state["troubles"] == {"poison.jpg": "set aside: a worker died or hung on it 3 times"}


def test_the_plain_worker_outlives_a_kill(tmp_path, stack, assert_sound):
    site = Cluster(tmp_path, stack)
    site.start_worker("manage.py", "provenance_worker")
    rest = site.start_with_protected_master()
    site.trap("kill-match")
    site.do("upload", rest)
    site.wait_until_sprung("kill-match")
    assert_sound(site, FILES, COPIES)


def test_a_busy_worker_that_holds_a_message_outlives_redis(tmp_path, stack, assert_sound):
    """With Celery's default prefetching, as a host has it. Celery 5.7.0 fails this."""
    site = Cluster(tmp_path, stack, redis_port=free_port())
    site.start_redis(site.port)
    site.start_worker("-m", "workers", "--prefetch-multiplier=4", "--without-mingle")
    rest = site.start_with_protected_master()
    site.trap("pause-describe")
    site.do("upload", {"crop.jpg": rest.pop("crop.jpg")})
    site.wait_until_sprung("pause-describe")
    site.do("wake_again")
    site.wait_for(lambda: redis.Redis("127.0.0.1", site.port).hlen("unacked"))
    site.kill_redis()
    site.start_redis(site.port)
    site.trap("resume")
    site.settle()
    site.do("upload", rest)
    assert_sound(site, FILES, COPIES)
