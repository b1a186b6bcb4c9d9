"""Makes `library.zip`. It runs against the released code, whose modules it imports:

    git worktree add ../released 6f35800 && cd ../released
    PYTHONPATH=. DJANGO_SETTINGS_MODULE=tests.settings python PATH/TO/store_library.py PATH/TO/library.zip

The archive holds the rows, the host's files, and what that release said of them. The descriptor's weights are
left out of the rows for their size.
"""

import hashlib
import io
import json
import sys
import zipfile
from datetime import date
from importlib import import_module
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.core.files.base import ContentFile
from django.core.management import call_command
from PIL import ImageOps

from tests.pictures import opened, photo, saved


def files():
    def reduced(name):
        return ImageOps.contain(photo(name), (330, 330))

    master, cat, rocket = (saved(reduced(name), quality=93) for name in ("coffee", "chelsea", "rocket"))
    crop = saved(opened(master).crop((33, 11, 291, 209)), quality=84)
    return {
        "master.jpg": master,
        "twin.jpg": master,
        "crop.jpg": crop,
        "mirror.jpg": saved(ImageOps.mirror(opened(crop)), quality=72),
        "small.webp": saved(ImageOps.scale(opened(master), 0.7), "WEBP", quality=80),
        "cat.jpg": cat,
        "paw.jpg": saved(opened(cat).crop((21, 13, 300, 200)), quality=85),
        "deleted.jpg": saved(opened(master).crop((5, 5, 280, 215)), quality=70),
        "rocket.jpg": rocket,
        "launch.jpg": saved(opened(rocket).crop((19, 9, 310, 210)), quality=80),
        "empty.jpg": b"",
        "no-end-marker.jpg": saved(reduced("immunohistochemistry"), quality=80)[:-2],
        "notes.txt": b"Not a picture.",
        "leaflet.pdf": saved(
            reduced("grass"), "PDF", save_all=True, append_images=[opened(cat), reduced("astronaut")]
        ),
    }


def store(held):
    api, opening, reviewing, visibility, access, worker = (
        import_module(f"provenance_plugin.{name}")
        for name in (
            "api",
            "cases.opening",
            "cases.reviewing",
            "cases.visibility",
            "access",
            "pipeline.worker",
        )
    )
    user = apps.get_model("auth.User").objects.create_superuser("reviewer")
    rows = {
        name: apps.get_model("gallery.Photo").objects.create(title=name, image=ContentFile(data, name))
        for name, data in held.items()
    }
    running, sight = worker.Worker(), access.Sight(None)

    def drain():
        while running.step():
            pass

    def decide(name, outcome):
        flag = api.Flag.objects.get(asset__name=name)
        shown = list(visibility.visible_flags([flag], sight).values())
        reviewing.decide(
            shown, {flag.pk: flag.revision}, api.Flag.Outcome(outcome), sight, user, f"On {name}"
        )

    drain()
    api.decide(
        "parent", rows["small.webp"].image, rows["mirror.jpg"].image, by=user, reason="The log says so"
    )
    undone = api.decide("together", rows["cat.jpg"].image, rows["rocket.jpg"].image, by=user)
    import_module("provenance_plugin.corrections").undo(undone, by=user)
    api.protect(rows["master.jpg"].image, rights_holder="The archive", licence_note="Print only", by=user)
    reference = saved(opened(held["cat.jpg"]), quality=97)
    opening.open_with_exhibit(
        api.Case(kind="reference", rights_holder="A. Agency"), "ref.jpg", reference, by=user
    )
    found = api.Case(kind="found", found_where="https://example.org/shop", found_on=date(2024, 5, 1))
    opening.open_with_exhibit(found, "found.jpg", saved(opened(held["launch.jpg"]), quality=60), by=user)
    drain()
    for name, outcome in {"crop.jpg": "infringing", "twin.jpg": "our-own", "deleted.jpg": "licensed"}.items():
        decide(name, outcome)
    for name in ("deleted.jpg", "rocket.jpg"):
        rows[name].delete()
    drain()


def main(path):
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)
    held = files()
    store(held)
    generation = apps.get_model("provenance_plugin.Generation").objects
    weights = hashlib.sha256(generation.get().weights).hexdigest()
    generation.update(weights=b"")
    export = io.StringIO()
    call_command("provenance_export", "--format", "json", stdout=export)
    ours = list(apps.get_app_config("provenance_plugin").get_models())
    models = [apps.get_model("auth.User"), apps.get_model("gallery.Photo"), *ours]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        rows = (row for model in models for row in model.objects.order_by("pk"))
        archive.writestr("rows.json", serializers.serialize("json", rows))
        archive.writestr(
            "told.json", json.dumps({"export": json.loads(export.getvalue()), "weights": weights})
        )
        for name in held:
            archive.write(Path(settings.MEDIA_ROOT, name), f"media/{name}")


if __name__ == "__main__":
    main(sys.argv[1])
