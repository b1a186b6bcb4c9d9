import os
import tempfile

_data = tempfile.TemporaryDirectory()
os.environ["DATA_DIR"] = _data.name
for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(name, None)

if url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from django_app.settings import *  # noqa: E402, F403
from django_app.settings import DATABASES, INSTALLED_APPS  # noqa: E402

INSTALLED_APPS += ["tests.gallery"]
PROVENANCE = {"SOURCES": ["library.Picture.file", "gallery.Photo.image"]}
if not url:
    DATABASES["default"]["TEST"] = {"NAME": f"{_data.name}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = False
