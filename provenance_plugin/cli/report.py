"""One HTML page of forests, with its pictures and styles inside it."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from django.template import Context, Engine

from ..display.forest import Card, draw_forest
from ..engine.core.records import Digest, Picture, Placement
from ..engine.media.preview import open_preview
from ..engine.result import Analysis

_PACKAGE = Path(__file__).parents[1]
_THUMBNAIL = (192, 152)


def render_report(title: str, summary: str, analysis: Analysis, pictures: Mapping[Digest, Picture]) -> str:
    if not settings.configured:  # gettext needs settings, and the command line has no project
        settings.configure(USE_I18N=False)
    paths = defaultdict(list)
    for path, digest in analysis.digests.items():
        paths[digest].append(path)
    by_family: dict[Digest, dict[Digest, Placement]] = defaultdict(dict)
    for digest, placement in analysis.placements.items():
        by_family[placement.family][digest] = placement

    families = []
    for placements in sorted(by_family.values(), key=len, reverse=True):
        files = sum(len(paths[digest]) for digest in placements)
        donors = [part.donor for place in placements.values() for part in place.components]
        if files > 1 or donors:
            trees = draw_forest(
                placements,
                {
                    digest: _cards(pictures[digest], paths[digest], analysis)
                    for digest in [*placements, *donors]
                },
                {donor: analysis.placements[donor] for donor in donors},
            )
            shots = f" from {len(trees)} separate shots" if len(trees) > 1 else ""
            families.append((f"Family of {files} files{shots}" if files > 1 else "Composite", trees))
    context = {
        "title": title,
        "summary": summary,
        "families": families,
        "skipped": sorted(analysis.skipped.items()),
        "stylesheet": (_PACKAGE / "static/provenance_plugin/forest.css").read_text(),
    }
    templates = Engine(dirs=[str(_PACKAGE / "templates")], libraries={"i18n": "django.templatetags.i18n"})
    return templates.get_template("provenance_plugin/report.html").render(Context(context, use_l10n=False))


def _cards(picture: Picture, paths: list[str], analysis: Analysis) -> list[Card]:
    thumbnail, buffer = open_preview(picture.preview, "RGB"), io.BytesIO()
    thumbnail.thumbnail(_THUMBNAIL)
    thumbnail.save(buffer, "JPEG")
    url = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
    return [
        Card(path, picture.size, picture.file.beside(analysis.sidecars.get(path)).credit, url)
        for path in paths
    ]
