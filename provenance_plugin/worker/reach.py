"""Finds the contents whose forests depend on each other, and so must be rebuilt together.

Uses are not followed. A magazine ties together the families of all the photographs in it, and a few
magazines would tie together the whole library.
"""

from collections.abc import Collection, Hashable, Iterator

import networkx as nx
from django.db.models import Q

from ..models import Content, Correction, Match, Picture
from .library import ids_of


def groups_around(content_ids: Collection[int]) -> list[set[int]]:
    """The smallest first."""
    graph: nx.Graph[Hashable] = nx.Graph()
    graph.add_nodes_from(content_ids)
    reached, frontier = set(content_ids), set(content_ids)
    while frontier:
        links = list(_links(frontier))
        graph.add_edges_from(links)
        frontier = {end for link in links for end in link if isinstance(end, int)} - reached
        reached |= frontier
    groups = ({node for node in nodes if isinstance(node, int)} for nodes in nx.connected_components(graph))
    return sorted(groups, key=lambda group: (len(group), min(group)))


def _links(content_ids: Collection[int]) -> Iterator[tuple[int, Hashable]]:
    contents = Content.objects.filter(pk__in=content_ids)
    matched = Match.objects.of_pictures(content_ids).filter(related=True).values_list("a", "b")
    yield from (pair for pair in matched if min(pair) > 0)

    corrections = Correction.objects.in_force_on(contents.values("digest"))
    corrected = list(corrections.values_list("a", "b"))
    ids = ids_of({end for pair in corrected for end in pair})
    yield from ((ids[a], ids[b]) for a, b in corrected if a in ids and b in ids)

    replaced = Q(pk__in=content_ids, successor__isnull=False) | Q(successor__in=content_ids)
    yield from Content.objects.filter(replaced).values_list("pk", "successor")

    # Copies of a video are joined only through their frames, and an undone correction joins nothing now.
    families = set(contents.values_list("family", flat=True)) - {None}
    members = Content.objects.filter(family__in=families).values_list("pk", "family")
    yield from ((key, ("family", family)) for key, family in members)


def donors_of(content_ids: Collection[int]) -> set[int]:
    """The other contents that their parts match, with all that those contents' forests depend on."""
    parts = Picture.objects.parts().filter(content__in=content_ids).values("pk")
    ends = Match.objects.of_pictures(parts).filter(related=True).values_list("a__content", "b__content")
    others = {end for pair in ends.distinct() for end in pair} - set(content_ids)
    return {key for group in groups_around(others) for key in group} - set(content_ids)
