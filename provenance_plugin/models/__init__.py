"""Assets point at contents, matches join contents, families are rebuilt from those, and cases watch them."""

from .cases import Case, Exhibit, Flag, FlagEvent, Notice, Report
from .corrections import Correction
from .index import Descriptor, Generation, SnapshotPart, StoredFeatures
from .jobs import MOST_CRASHES, Job, Query, WorkerHeartbeat, WriteLock, afresh, exclusively, name_of
from .library import Alias, Asset, Content, Family, Match, Preview, Standing, placements_of

__all__ = [
    "MOST_CRASHES",
    "Alias",
    "Asset",
    "Case",
    "Content",
    "Correction",
    "Descriptor",
    "Exhibit",
    "Family",
    "Flag",
    "FlagEvent",
    "Generation",
    "Job",
    "Match",
    "Notice",
    "Preview",
    "Query",
    "Report",
    "SnapshotPart",
    "Standing",
    "StoredFeatures",
    "WorkerHeartbeat",
    "WriteLock",
    "afresh",
    "exclusively",
    "name_of",
    "placements_of",
]
