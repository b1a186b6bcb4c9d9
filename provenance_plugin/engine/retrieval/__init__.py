"""Descriptors, their index, and the candidate pairs that it gives."""
