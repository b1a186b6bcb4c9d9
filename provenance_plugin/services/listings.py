"""Lists the files of the sources that have no model to tell us of them."""

from collections.abc import Callable, Iterator
from operator import methodcaller

from ..models.chunks import change_in_chunks
from ..models.entries import Entry
from ..sources import entry_sources
from ..sources.folders import FolderSource
from .folders import FolderListing


def refresh_listings(advance: Callable[[int], object], *, forget_missing: bool) -> Iterator[str]:
    """Gives what went wrong, in words. One source's trouble does not stop the others."""
    # An entry that has a copy stays, so that a slip in the settings does not lose the copy.
    untracked = Entry.objects.exclude(source__in=list(entry_sources())).filter(digest="")
    change_in_chunks(untracked, methodcaller("delete"))
    for source in entry_sources().values():
        if isinstance(source, FolderSource):
            problems = FolderListing(source, forget_missing=forget_missing).run(advance)
        else:
            continue
        yield from (f"{source.name}: {problem}" for problem in problems)
