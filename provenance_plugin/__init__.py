"""Provenance: finds which picture in an asset library was made from which, and how."""
