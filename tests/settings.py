import os
import tempfile

_data = tempfile.TemporaryDirectory()
os.environ["DATA_DIR"] = _data.name
for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(name, None)

from django_app.settings import *  # noqa: E402, F403
from django_app.settings import DATABASES, INSTALLED_APPS  # noqa: E402

INSTALLED_APPS += ["tests.gallery"]
PROVENANCE = {"SOURCES": ["library.Picture.file", "gallery.Photo.image"]}
DATABASES["default"]["TEST"] = {"NAME": f"{_data.name}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
