"""Turns stored facts into words, layouts and links."""
