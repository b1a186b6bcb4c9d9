import csv
import io
import json

from .collection import Collection

_COLUMNS = (
    "asset source object_id path title sha256 family tree parent_asset parent_path parent_unavailable "
    "relation confidence edits creator copyright"
)


def as_json_text(collection: Collection) -> str:
    return json.dumps(collection.result, indent=1) + "\n"


def as_csv(collection: Collection) -> str:
    text = io.StringIO()
    text.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    table = csv.writer(text)
    table.writerow(_COLUMNS.split())
    images = collection.images()
    links = {link.child.asset: link for link in collection.links() if link.relation != "component"}
    for file in collection.files:
        image, link = images[file.path], links.get(file.asset)
        parent = link and link.parent
        cells = [
            *(file.asset, file.source, file.object_id, file.path, file.title, file.sha256),
            *(image["family"], image["tree"]),
            *((parent.asset, parent.path, None) if parent else (None, None, link and "yes")),
            *((link.relation, link.confidence, link.edits) if link else (None, None, None)),
            *(file.creator, file.notice),
        ]
        table.writerow(map(_never_a_formula, cells))
    return text.getvalue()


def _never_a_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
