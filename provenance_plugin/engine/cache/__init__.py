"""Keeps the costly steps of a folder's analysis on disk.

Only steps that depend on nothing but the files' bytes are kept: reading, features and verdicts. Shortlists
and forests are always made again from those, so earlier runs have no say in the result.
"""

from .library import CachedLibrary

__all__ = ["CachedLibrary"]
