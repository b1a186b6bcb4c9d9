"""Tries an installation on pictures that it draws itself."""
