"""Keeps a correction with its picture when the bytes around the pixels change."""

from collections.abc import Collection

from ...models import Content, Correction
from ...models.retention import is_held
from .rules import rebuild_around


def follow_pixels(content_ids: Collection[int]) -> None:
    """Call it inside `exclusively`, with contents that have just gained or lost an asset, or been matched.

    A correction whose bytes nobody holds any more moves to held bytes with the same pixels. It waits until
    those are matched, since the old bytes keep their place in the forest until then.
    """
    fingerprints = dict(Content.objects.filter(pk__in=content_ids).values_list("digest", "fingerprint"))
    for end, column in (("a", "a_fingerprint"), ("b", "b_fingerprint")):
        corrections = Correction.objects.order_by()
        for digest in set(corrections.filter(**{f"{end}__in": fingerprints}).values_list(end, flat=True)):
            corrections.filter(**{end: digest}).update(**{column: fingerprints[digest]})
        with_these_pixels = corrections.filter(**{f"{column}__in": set(fingerprints.values()) - {""}})
        for digest, fingerprint in set(with_these_pixels.values_list(end, column)):
            held = Content.objects.filter(is_held(), fingerprint=fingerprint).order_by("pk")
            heir = held.exclude(stage__in=Content.UNMATCHED).first()
            if heir and not held.filter(digest=digest).exists():
                corrections.filter(**{end: digest}).update(**{end: heir.digest})
                rebuild_around([heir.digest])
