"""Assets point at contents, contents have pictures, matches join those, and families follow from matches."""

from .cases import Case, CaseEvent, DeletedAsset, Exhibit, Flag, FlagEvent, FlagUpdate, Notice, Report, Work
from .corrections import Correction
from .entries import Entry
from .index import Descriptor, Generation, GenerationWeights, Postings, SnapshotPart, StoredFeatures
from .jobs import MOST_CRASHES, Job, Query, WorkerHeartbeat, WriteLock, afresh, exclusively, name_of
from .library import Alias, Asset, Content, Family, Standing, placements_of
from .pictures import Match, Picture, Preview
from .queries import QueryPart
from .submissions import Submission
from .worklists import Collection, Disposal, WorklistEntry

__all__ = [
    "MOST_CRASHES",
    "Alias",
    "Asset",
    "Case",
    "CaseEvent",
    "Collection",
    "Content",
    "Correction",
    "DeletedAsset",
    "Descriptor",
    "Disposal",
    "Entry",
    "Exhibit",
    "Family",
    "Flag",
    "FlagEvent",
    "FlagUpdate",
    "Generation",
    "GenerationWeights",
    "Job",
    "Match",
    "Notice",
    "Picture",
    "Postings",
    "Preview",
    "Query",
    "QueryPart",
    "Report",
    "SnapshotPart",
    "Standing",
    "StoredFeatures",
    "Submission",
    "Work",
    "WorkerHeartbeat",
    "WorklistEntry",
    "WriteLock",
    "afresh",
    "exclusively",
    "name_of",
    "placements_of",
]
