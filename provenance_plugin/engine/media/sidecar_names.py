"""Pairs files with their XMP sidecars, by name."""

import posixpath
from collections import defaultdict
from collections.abc import Collection

_SUFFIX = ".xmp"


def sidecars_among(paths: Collection[str]) -> dict[str, list[str]]:
    """For each file that has any: first `photo.xmp`, as Adobe names it, and then `photo.cr2.xmp`."""
    described = defaultdict(list)
    for path in sorted(filter(is_sidecar, paths)):
        described[_key(path[: -len(_SUFFIX)])].append(path)
    found = {}
    for path in paths if described else ():
        keys = dict.fromkeys(map(_key, (posixpath.splitext(path)[0], path)))
        if not is_sidecar(path) and (sidecars := [one for key in keys for one in described.get(key, ())]):
            found[path] = sidecars
    return found


def is_sidecar(path: str) -> bool:
    return path.lower().endswith(_SUFFIX)


def _key(path: str) -> str:
    """Cameras write extensions in capitals, and editors may not."""
    stem, extension = posixpath.splitext(path)
    return stem + extension.lower()
