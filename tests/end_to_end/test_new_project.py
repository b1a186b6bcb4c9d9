"""The wheel, with no checkout to fall back on, in a project that has only the two documented lines."""

import json
import os
import subprocess
import sys
import zipfile

from tests.pictures import TRUE_PARENTS, lineage, parents, write_files

from .conftest import CHECKOUT

SETTINGS = """
import sys
sys.path.insert(0, str(BASE_DIR / "installed"))
MEDIA_ROOT = BASE_DIR / "media"
INSTALLED_APPS += ["gallery", "provenance_plugin"]
PROVENANCE = {"SOURCES": ["gallery.Photo.image"]}
"""
MODELS = "from django.db import models\nclass Photo(models.Model):\n    image = models.ImageField()\n"
FILL = """
import os, provenance_plugin
assert "installed" in provenance_plugin.__file__
Photo.objects.bulk_create(Photo(image=name) for name in os.listdir("media"))
"""
BROWSE = """
from django.db import connection
from django.test import Client
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.create_superuser("admin"))
print(client.get("/admin/provenance_plugin/family/1/").text, connection.transaction_mode)
"""


def test_a_new_project_gets_lineage_from_the_wheel(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}

    def python(*arguments, cwd=tmp_path):
        return subprocess.check_output([sys.executable, *arguments], cwd=cwd, env=environment, text=True)

    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=CHECKOUT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    assert (tmp_path / "installed/provenance_plugin/static/provenance_plugin/forest.css").exists()
    python("-m", "django", "startproject", "archive", ".")
    python("manage.py", "startapp", "gallery")
    (tmp_path / "gallery/models.py").write_text(MODELS)
    with (tmp_path / "archive/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    write_files(tmp_path / "media", lineage())
    python("manage.py", "makemigrations", "gallery")
    python("manage.py", "migrate")
    python("manage.py", "shell", "-c", FILL)

    python("manage.py", "provenance_scan")
    assert parents(json.loads(python("manage.py", "provenance_export", "--format", "json"))) == TRUE_PARENTS
    page = python("manage.py", "shell", "-c", BROWSE)
    assert page.count('class="pv-node') == 4
    assert page.strip().endswith("IMMEDIATE")
