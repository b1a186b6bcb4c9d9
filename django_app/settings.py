"""With nothing in the environment: SQLite, local files and no broker. See docs/site.md."""

import os
from pathlib import Path

import dj_database_url
from django.conf import global_settings

from .folders import folder_sources
from .secrets import kept_secret

DATA_DIR = Path(os.environ.get("DATA_DIR", Path(__file__).parents[1] / "var")).resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = os.environ.get("SECRET_KEY") or kept_secret(DATA_DIR / "secret-key", 50)
DEBUG = os.environ.get("DEBUG") == "1"
ALLOWED_HOSTS = os.environ.get("ALLOWED_HOSTS", "127.0.0.1,localhost").split(",")

# `manage.py serve` turns these off, as it listens on this machine alone.
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = not DEBUG
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
SECURE_HSTS_SECONDS = 3600  # short, so that a first deployment can be taken back

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_app.library",
    "provenance_plugin",
]
PROVENANCE = {
    "SOURCES": ["library.Picture.file"],
    "FOLDERS": folder_sources(DATA_DIR),
    "TRUNK_DIR": os.environ.get("TRUNK_DIR"),
    "DEVICE": os.environ.get("DEVICE", "auto"),
    "GPU_QUEUE": os.environ.get("GPU_QUEUE"),
}

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL")
CELERY_TASK_ROUTES = {"provenance_plugin.*": {"queue": "provenance"}}
# One process fills every core, or the GPU, by itself; a second would only load the models again.
CELERY_WORKER_CONCURRENCY = CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# Picks up retries, and work whose wake-up message was lost.
CELERY_BEAT_SCHEDULE = {
    "provenance": {"task": "provenance_plugin.analyse_pending", "schedule": 15, "options": {"expires": 15}}
}

if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}
    if password := os.environ.get("DATABASE_PASSWORD"):  # apart from the URL, where it would need escaping
        DATABASES["default"]["PASSWORD"] = password
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(DATA_DIR / "library.sqlite3"),
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL", "timeout": 30},
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "django_app.urls"
WSGI_APPLICATION = "django_app.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # no collectstatic step
MEDIA_ROOT = os.environ.get("MEDIA_ROOT") or DATA_DIR / "media"
MEDIA_URL = "/media/"
FILE_UPLOAD_HANDLERS = [
    "django_app.library.upload_limit.SurplusFileHandler",
    *global_settings.FILE_UPLOAD_HANDLERS,
]
DATA_UPLOAD_MAX_NUMBER_FILES = 100_000  # the handler keeps only the names of those past its own limit

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"waitress.queue": {"level": "ERROR"}},  # it warns whenever a page has many thumbnails
}
