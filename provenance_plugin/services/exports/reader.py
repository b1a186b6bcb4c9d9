"""Reads what one viewer may export, a few families at a time.

It takes no lock, which could hold up uploads.
"""

from collections.abc import Iterable, Iterator
from itertools import count

from django.db.models import Count, Min, Q, QuerySet

from ...engine.core.kinship import Placements
from ...engine.core.records import Declaration, Verdict
from ...engine.result import NEAR_MISS
from ...models import Alias, Asset, Content, Match, placements_of
from ...models.chunks import in_chunks
from ..forests import users_of
from ..twins import with_twins
from ..visibility import AssetVisibility
from .batches import Batcher
from .records import Batch


def library_batches(visibility: AssetVisibility, with_matches: bool) -> Iterator[Batch]:
    """Each asset is in one batch, even if families merge or split meanwhile."""
    batcher = Batcher(visibility, _first_of_shared_names(Asset.objects.all()), count(1))
    ahead: set[int] = set()  # assets that went out with their family, before their own turn
    for chunk in in_chunks(Asset.objects.all()):
        families = dict(chunk.values_list("pk", "content__family"))
        due = families.keys() - ahead
        kin = Content.objects.filter(family__in={families[key] for key in due} - {None})
        assets = _read(
            Asset.objects.filter(Q(pk__in=due) | Q(content__in=[*kin.values_list("pk", flat=True)]))
        )
        own = {asset.pk for asset in assets if asset.pk >= min(families, default=0)} - ahead
        ahead = (ahead | own) - families.keys()
        verdicts = _verdicts_of(assets) if with_matches else []
        assets += _referred_to(assets, verdicts)
        yield batcher.batch(list(visibility.among(assets).values()), own, _placements(assets), verdicts)


def family_batch(visibility: AssetVisibility, family_id: int, with_matches: bool) -> Batch | None:
    """With the pictures that the family shows, and the files that show it. None if it is all hidden."""
    family = Content.objects.filter(family=family_id)
    members = family.placements()
    donors = [part.donor for place in members.values() for part in place.components]
    users = [
        digest
        for digest, place in users_of(family).placements().items()
        if any(part.donor in members for part in place.components)
    ]
    rows = Asset.objects.filter(content__digest__in=[*members, *donors, *users])
    assets = _read(rows)
    seen = list(visibility.among(assets).values())
    if not any(visible.content.family_id == family_id for visible in seen):
        return None
    batcher = Batcher(visibility, _first_of_shared_names(rows), count(1))
    verdicts = _verdicts_of(assets) if with_matches else []
    return batcher.batch(seen, {asset.pk for asset in assets}, _placements(assets), verdicts)


def _read(assets: QuerySet[Asset]) -> list[Asset]:
    """In one query with their placements, so that each forest is whole."""
    return list(assets.select_related("content").order_by("pk"))


def _contents(assets: Iterable[Asset]) -> set[Content]:
    return {asset.content for asset in assets if asset.content}


def _placements(assets: Iterable[Asset]) -> Placements:
    """A twin's lineage can be stored with a file that no asset holds any more, such as a protected work."""
    lineages = {content.digest: content.lineage for content in _contents(assets)}
    stand_ins = {lineage["stand_in"] for lineage in lineages.values() if lineage} - {None, *lineages}
    lineages.update(Content.objects.filter(digest__in=stand_ins).values_list("digest", "lineage"))
    return placements_of(lineages.items())


def _verdicts_of(assets: Iterable[Asset]) -> list[Verdict]:
    ids = [content.pk for content in _contents(assets)]
    matches = Match.objects.filter(
        Q(a__in=ids) | Q(b__in=ids), Q(related=True) | Q(derivative__gte=NEAR_MISS)
    )
    return [
        Verdict(*row) for row in matches.values_list("a__digest", "b__digest", "derivative", "same_scene")
    ]


def _referred_to(assets: list[Asset], verdicts: Iterable[Verdict]) -> list[Asset]:
    """The other files that these show, nearly match or name in their metadata, each with its twins."""
    contents = _contents(assets)
    digests = {end for verdict in verdicts for end in (verdict.a, verdict.b)}
    digests |= {part.donor for content in contents for part in content.placement().components}
    declarations = [Declaration.from_json(content.declaration) for content in contents]
    names = {name for declared in declarations for name in (*declared.parent_ids, *declared.part_ids)}
    named = Alias.objects.filter(name__in=names).values_list("content__digest", flat=True)
    others = {*digests, *named} - {content.digest for content in contents}
    twins = _read(Asset.objects.filter(content__in=with_twins(others)))
    known = {asset.pk for asset in assets}
    return [asset for asset in twins if asset.pk not in known]


def _first_of_shared_names(assets: QuerySet[Asset]) -> dict[str, int]:
    """For each name that two storages give to different files, the content that keeps it as its path."""
    names = assets.order_by().values("name").alias(files=Count("content", distinct=True)).filter(files__gt=1)
    return dict(names.annotate(first=Min("content")).values_list("name", "first"))
