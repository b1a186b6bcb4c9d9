import gc
import io
import json
import threading

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connections
from hypothesis import settings as hypothesis_settings

from provenance_plugin.engine.folder import analyze_folder
from provenance_plugin.engine.networks.weights import Weights
from provenance_plugin.engine.result import as_json
from provenance_plugin.engine.runtime.device import use_one_thread_per_call
from provenance_plugin.engine.runtime.memory import tune_process
from provenance_plugin.engine.stages import Engine
from provenance_plugin.models import Asset
from provenance_plugin.worker.loop import Worker

from . import remembering
from .pictures import lineage, write_files

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis_settings.load_profile("seeded")
tune_process()
use_one_thread_per_call()  # Threads that wait for each other crawl when another test has the other core.


def pytest_collection_finish():
    gc.freeze()  # The collector would go through all of torch and Django again and again.


def pytest_sessionfinish():
    gc.unfreeze()  # Triton would report the frozen objects as leaks.


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    return settings.MEDIA_ROOT


@pytest.fixture(scope="session", autouse=True)
def remembering_stages():
    shared = remembering.RememberingSubprocesses()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("provenance_plugin.engine.defaults.Subprocesses", lambda: shared)
        patch.setattr("provenance_plugin.engine.defaults.Describer", remembering.describer)
        patch.setattr("provenance_plugin.engine.stages.load_method", remembering.method)
        patch.setattr("provenance_plugin.engine.verification.verifier.STCCNN", remembering.Verifiers)
        yield


@pytest.fixture(scope="session")
def engine():
    return Engine(Weights())


@pytest.fixture
def analyze(engine, tmp_path_factory):
    def analyze_files(files):
        return as_json(analyze_folder(write_files(tmp_path_factory.mktemp("folder"), files), engine)[0])

    return analyze_files


@pytest.fixture
def upload(transactional_db):
    def upload_file(name, data, model=None, **fields):
        model = model or apps.get_model("gallery.Photo")  # which the hosts' project lacks
        return model.objects.create(image=ContentFile(data, name), **{"title": name, **fields})

    return upload_file


@pytest.fixture
def worker(transactional_db):
    return Worker()


@pytest.fixture
def drain(worker):
    def work_until_idle():
        while worker.step():
            pass

    return work_until_idle


@pytest.fixture(scope="session")
def libraries():
    return {}


@pytest.fixture
def photos(upload, drain, libraries, media, settings):
    """The files of `lineage`, uploaded and analysed. That is done once for each configuration."""
    key = repr((settings.PROVENANCE, settings.STORAGES, list(Asset.objects.values_list("pk"))))
    if key in libraries:
        libraries[key].restore(media)
    else:
        for name, data in lineage().items():
            upload(name, data)
    drain()
    if key not in libraries:
        libraries[key] = remembering.RememberedLibrary(media)
    return {name: apps.get_model("gallery.Photo").objects.get(title=name) for name in lineage()}


@pytest.fixture
def assets(photos):
    return {asset.name: asset for asset in Asset.objects.select_related("content")}


@pytest.fixture
def sign_in(client, django_user_model, transactional_db):
    def sign_in_with(*permissions, name="archivist", client=client):
        user = django_user_model.objects.create_user(name, is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        client.force_login(user)
        return user

    return sign_in_with


@pytest.fixture
def running_worker(worker):
    """Ask for it after the fixtures that upload."""
    stop = threading.Event()

    def work():
        while worker.step() or not stop.wait(0.1):
            pass
        connections.close_all()

    worker.step()
    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


@pytest.fixture
def run(transactional_db):
    def run_command(*arguments):
        output = io.StringIO()
        call_command(*arguments, stdout=output)
        return output.getvalue()

    return run_command


@pytest.fixture
def export(run):
    return lambda: json.loads(run("provenance_export", "--format", "json"))
