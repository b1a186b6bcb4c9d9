"""The package in clean environments, in a project that has only the two documented lines."""

import json
import os
import subprocess
import sys
import venv

import pytest

from tests.pictures import TRUE_PARENTS, lineage, parents, write_files

from .conftest import CHECKOUT

SETTINGS = """
MEDIA_ROOT = BASE_DIR / "media"
INSTALLED_APPS += ["gallery", "provenance_plugin"]
PROVENANCE = {"SOURCES": ["gallery.Photo.image"]}
"""
MODELS = "from django.db import models\nclass Photo(models.Model):\n    image = models.ImageField()\n"
FILL = "import os; Photo.objects.bulk_create(Photo(image=name) for name in os.listdir('media'))"
BROWSE = """
import provenance_plugin.tasks, provenance_plugin.management.commands.provenance_scan
from django.contrib.staticfiles import finders
from django.test import Client
assert finders.find("provenance_plugin/vendor/d3.min.js")
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get_or_create(username="admin", is_staff=True, is_superuser=True)[0])
pair = ",".join(str(Asset.objects.get(name=name).pk) for name in ("master.jpg", "crop.jpg"))
family = Asset.objects.get(name="crop.jpg").content.family_id
for page in (f"asset/compare/?asset={pair}", "asset/export/?format=graphml", f"family/{family}/"):
    response = client.get(f"/admin/provenance_plugin/{page}")
    assert response.status_code == 200
print(response.text)
"""
# As the admin does it: in a transaction that reads before it writes.
UPLOAD_UNTIL_TOLD = """
import os, time
from django.db import transaction
print("ready", flush=True)
while not os.path.exists("stop"):
    with transaction.atomic():
        Photo.objects.count()
        time.sleep(0.002)
        Photo.objects.create(image="cat.jpg")
    time.sleep(0.25)
"""
# A path could hide the wheel behind the checkout. Without bytecode, each command would compile torch again.
NOT_INHERITED = {"DJANGO_SETTINGS_MODULE", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}


def run(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, env=ENVIRONMENT, text=True)


def install(folder, *requirement_sets):
    venv.create(folder)
    for requirements in requirement_sets:
        run(sys.executable, "-m", "uv", "pip", "install", "-q", "--python", folder, *requirements, cwd=folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    return install(folder, list(folder.glob("*.whl")))


@pytest.fixture
def project(full, tmp_path):
    run(full / "django-admin", "startproject", "archive", ".", cwd=tmp_path)
    run(full / "django-admin", "startapp", "gallery", cwd=tmp_path)
    (tmp_path / "gallery/models.py").write_text(MODELS)
    with (tmp_path / "archive/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    write_files(tmp_path / "media", lineage())

    def manage(*arguments, programs=full):
        return run(programs / "python", "manage.py", *arguments, cwd=tmp_path)

    manage("makemigrations", "gallery")
    manage("migrate")
    manage("shell", "-c", FILL)
    return manage


def test_the_wheel_analyses_a_folder(full, tmp_path):
    run(
        full / "provenance",
        "analyze",
        write_files(tmp_path / "in", lineage()),
        "--json",
        "out.json",
        cwd=tmp_path,
    )
    assert parents(json.loads((tmp_path / "out.json").read_text())) == TRUE_PARENTS


def test_a_web_server_without_torch_shows_what_a_worker_with_it_found(project, tmp_path):
    project("provenance_scan")
    assert parents(json.loads(project("provenance_export", "--format", "json"))) == TRUE_PARENTS
    web = install(
        tmp_path / "web", ["--no-deps", f"git+{CHECKOUT.as_uri()}"], ["-r", CHECKOUT / "requirements-web.txt"]
    )
    assert list(web.parent.glob("lib/*/site-packages/provenance_plugin/weights/lineage.safetensors"))
    assert not list(web.parent.glob("lib/*/site-packages/torch"))
    assert project("shell", "-c", BROWSE, programs=web).count('class="pv-node') == 4
    with pytest.raises(subprocess.CalledProcessError):
        project("provenance_worker", programs=web)


def test_on_djangos_default_sqlite_uploads_during_a_scan_never_meet_a_lock(project, full, tmp_path):
    command = [full / "python", "manage.py", "shell", "-v0", "-c", UPLOAD_UNTIL_TOLD]
    project("shell", "-c", "Photo.objects.bulk_create(Photo(image='crop.jpg') for _ in range(1500))")
    with subprocess.Popen(
        command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as uploader:
        assert uploader.stdout.readline() == "ready\n"
        try:
            project("provenance_scan")
        finally:
            (tmp_path / "stop").touch()
        assert (uploader.stdout.read(), uploader.wait()) == ("", 0)
    assert int(project("shell", "-v0", "-c", "print(Photo.objects.filter(image='cat.jpg').count())")) > 5
