"""Grows a library on PostgreSQL to each size, and times the index, uploads, searches and pages there."""
