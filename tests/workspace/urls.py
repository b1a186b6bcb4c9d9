ASSETS, FAMILIES, CORRECTIONS, FLAGS, CASES = (
    f"/admin/provenance_plugin/{section}/" for section in ("asset", "family", "correction", "flag", "case")
)
COLLECTION = "/admin/provenance_plugin/collection/"
HOST = "/admin/gallery/photo/"


def pages_showing(asset):
    own = [f"{ASSETS}{asset.pk}/", f"{ASSETS}{asset.pk}/panel/"]
    return [*own, f"{FAMILIES}{asset.content.family_id}/", f"{HOST}{asset.object_id}/change/"]


def named(*assets):
    return ",".join(str(asset.pk) for asset in assets)


def revision(flag):
    return f"{flag.pk}:{flag.revision}"
