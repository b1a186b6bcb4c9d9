import json
import signal
import sys

from benchmarks.servers import free_port
from tests.pictures import TRUE_PARENTS, lineage, parents, write_files


def test_celery_workers_on_redis_and_postgresql(site, postgres, tmp_path):
    port = free_port()
    site.environment |= {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}
    site.manage("migrate")
    files = lineage()

    def upload(*names):
        site.manage(
            "import_pictures", write_files(tmp_path / names[0], {name: files[name] for name in names})
        )

    def found():
        result = json.loads(site.manage("provenance_export"))
        return {
            path.split("/")[-1]: parent and parent.split("/")[-1] for path, parent in parents(result).items()
        }

    # The broker is down: the upload succeeds, and its work waits.
    upload("mirror.jpg", "cat.jpg")
    assert "pending:  2" in site.manage("provenance_status")

    site.start_redis(port)
    # With no schedule running, only the hook's own message can wake these two.
    site.start(sys.executable, "-m", "celery", "-A", "workers", "worker", "-Q", "provenance", "-c", "2")
    upload("crop.jpg", "small.webp", "master.jpg")
    site.wait_until_analysed(5)
    assert found() == TRUE_PARENTS

    # A scan hands its work to them too.
    next((tmp_path / "site/media").rglob("crop.jpg")).write_bytes(b"")
    assert "4 analysed, 0 pending, 1 skipped" in site.manage("provenance_scan")
    assert found()["mirror.jpg"] == "master.jpg"


def test_the_schedule_picks_up_work_whose_message_was_lost_under_any_time_limits(site, tmp_path):
    port = free_port()
    site.manage("migrate")
    site.manage("import_pictures", write_files(tmp_path / "pictures", lineage()))
    site.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    site.start_redis(port)
    # No worker starts up within these limits, which stand for those of a host's own short tasks.
    site.start(sys.executable, "-m", "workers", "--soft-time-limit=0.2", "--time-limit=0.4")
    site.wait_until_analysed(5)


def test_a_worker_that_gives_up_on_its_broker_exits_with_an_error(site):
    """Or a process manager that restarts on failure would leave it down."""
    site.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{free_port()}/0"
    worker = site.start(sys.executable, "-m", "workers", "--", "broker.connection_max_retries=1")
    assert worker.wait(120) == 1


def test_a_paused_broker_does_not_keep_a_process_from_ending(site, tmp_path):
    port = free_port()
    site.environment["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    site.manage("migrate")
    site.start_redis(port)
    site.redis.send_signal(signal.SIGSTOP)
    pictures = write_files(tmp_path / "pictures", lineage())
    assert site.start(sys.executable, "manage.py", "import_pictures", pictures).wait(120) == 0
