"""One project with Wagtail, django-filer, a custom user model and a second database."""

from tests.settings import *  # noqa: F403
from tests.settings import DATA_DIR, DATABASES, INSTALLED_APPS

INSTALLED_APPS = [
    *(app for app in INSTALLED_APPS if app.startswith("django.")),
    *(f"wagtail.{app}" for app in ("admin", "users", "images", "documents", "search")),
    *("wagtail", "taggit", "easy_thumbnails", "filer", "tests.hosts.museum"),
    *("provenance_plugin", "provenance_plugin.contrib.wagtail", "provenance_plugin.contrib.filer"),
]
PROVENANCE = {"SOURCES": ["museum.Print.front", "museum.Print.back"]}
ROOT_URLCONF = "tests.hosts.urls"
AUTH_USER_MODEL = "museum.Member"
DATABASES = DATABASES | {"catalogue": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
DATABASE_ROUTERS = ["tests.hosts.museum.models.CatalogueRouter"]
MEDIA_ROOT = DATA_DIR / "media"

WAGTAIL_SITE_NAME = "Museum"
WAGTAILADMIN_BASE_URL = "http://localhost"
WAGTAILIMAGES_IMAGE_MODEL = "museum.Artwork"
WAGTAIL_GRAVATAR_PROVIDER_URL = None
WAGTAIL_ENABLE_UPDATE_CHECK = False
FILER_ENABLE_PERMISSIONS = True
FILER_IS_PUBLIC_DEFAULT = True
FILER_STORAGES = {
    "private": {
        "main": {
            "ENGINE": "filer.storage.PrivateFileSystemStorage",
            "OPTIONS": {"location": DATA_DIR / "smedia", "base_url": "/smedia/"},
        }
    }
}
