"""Lists the files of the sources that have no model to tell us of them."""

from collections.abc import Callable, Iterator
from itertools import islice
from operator import methodcaller

from django.utils.translation import ngettext

from ..models.chunks import change_in_chunks
from ..models.entries import Entry
from ..sources import entry_sources
from ..sources.folders import FolderSource
from ..sources.iiif import IiifSource
from .folders import FolderListing
from .iiif import IiifListing

_PROBLEMS_SHOWN = 50  # of each source


def refresh_listings(advance: Callable[[int], object], *, forget_missing: bool) -> Iterator[str]:
    """Gives what went wrong, in words. One source's trouble does not stop the others."""
    # An entry that has a copy stays, so that a slip in the settings does not lose the copy.
    untracked = Entry.objects.exclude(source__in=list(entry_sources())).filter(digest="")
    change_in_chunks(untracked, methodcaller("delete"))
    for source in entry_sources().values():
        if isinstance(source, FolderSource):
            problems = FolderListing(source, forget_missing=forget_missing).run(advance)
        elif isinstance(source, IiifSource):
            problems = IiifListing(source, forget_missing=forget_missing).run(advance)
        else:
            continue
        yield from (f"{source.name}: {problem}" for problem in islice(problems, _PROBLEMS_SHOWN))
        if more := sum(1 for _problem in problems):
            words = ngettext("%(name)s: %(count)d more problem.", "%(name)s: %(count)d more problems.", more)
            yield words % {"name": source.name, "count": more}
