"""Verdicts on registered pairs."""
