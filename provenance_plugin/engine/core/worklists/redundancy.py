"""Finds the files that others make redundant, and what would go with each.

Each names a file that stays in its stead. Following those always ends at a file that is not listed, so
retiring the whole list leaves every picture in the library.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..kinship import ancestors_of, chain_between
from ..records import JOINS_A_TREE, Caveat, Digest
from .credits import words_of
from .quality import DEPTH, DETAIL, FRAME, MARKS, has_own_edits
from .records import Advice, Ground, Holding, Risk, Worklist
from .versions import WORKING_FORMATS, Tree

Text = tuple[str, frozenset[str]]  # a field of `Credit`, and its words


def retire_advice(tree: Tree) -> Iterator[Advice]:
    listed = [advice for head in tree.stacks for advice in _redundant_in_stack(tree, head)]
    holdings = [holding for stack in tree.stacks.values() for holding in stack]
    staying = _texts({*holdings} - {advice.holding for advice in listed})
    locations = Counter((holding.file.digest, holding.location) for holding in holdings)
    with_descendants = _with_descendants(tree)
    for advice in listed:
        holding, head = advice.holding, tree.head_of(advice.holding)
        assert advice.other
        lost = {field for field, _ in _texts([holding]) - _texts([advice.other]) - staying}
        risks = {
            Risk.ONLY_CREDIT: bool(lost - {"caption"}),
            Risk.ONLY_CAPTION: "caption" in lost,
            Risk.ONLY_LINK: Ground.LESSER in advice.grounds and head in with_descendants,
            Risk.SHARED_FILE: locations[holding.file.digest, holding.location] > 1,
        }
        yield replace(advice, risks=(*(risk for risk, holds in risks.items() if holds), *advice.risks))


def _redundant_in_stack(tree: Tree, head: Digest) -> Iterator[Advice]:
    keeper = tree.stacks[head][0]
    firsts: dict[Digest, Holding] = {}
    for holding in tree.stacks[head]:
        first = firsts.setdefault(holding.file.digest, holding)
        if first is not holding:
            yield Advice(Worklist.RETIRE, holding, (Ground.SAME_BYTES,), first)
        elif holding.file.encoding.format in WORKING_FORMATS:
            continue
        elif holding is not keeper:
            yield Advice(Worklist.RETIRE, holding, (Ground.SAME_PIXELS,), keeper)
        elif holding is not tree.best and (advice := _as_lesser(tree, holding)):
            yield advice


def _as_lesser(tree: Tree, holding: Holding) -> Advice | None:
    """None if it may have anything that the best version lacks."""
    own, best = tree.quality(holding), tree.quality(tree.best)
    if any(criterion.is_worse(best, own) for criterion in (FRAME, DETAIL, DEPTH, MARKS)):
        return None
    chain = chain_between(tree.head_of(tree.best), tree.head_of(holding), tree.placements)
    if not chain:
        return None
    fork = min(chain, key=lambda digest: tree.qualities[digest].generation)
    links = [tree.placements[digest] for digest in chain if digest != fork]
    # A link with no edits was never measured, as between two videos or documents. Two crops may not overlap.
    if not all(link.edits for link in links) or FRAME.is_worse(best, tree.qualities[fork]):
        return None
    risks = {
        Risk.OWN_EDITS: any(map(has_own_edits, links)),
        Risk.SECOND_SHOT: any(link.caveat == Caveat.SECOND_SHOT for link in links),
        Risk.DOUBTFUL: any(not link.decided and (link.confidence or 1) < JOINS_A_TREE for link in links),
    }
    grounds = (Ground.LESSER, *tree.shortfalls(holding))
    return Advice(
        Worklist.RETIRE, holding, grounds, tree.best, tuple(r for r, holds in risks.items() if holds)
    )


def _with_descendants(tree: Tree) -> set[Digest]:
    found: set[Digest] = set()
    for head in tree.stacks:
        for ancestor in ancestors_of(head, tree.placements):
            if ancestor in found:
                break
            found.add(ancestor)
    return found


def _texts(holdings: Iterable[Holding]) -> set[Text]:
    credits = {holding.file.credit for holding in holdings}
    return {(field, words_of(text)) for credit in credits for field, text in credit.stated().items()}
