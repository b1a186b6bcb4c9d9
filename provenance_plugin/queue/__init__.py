"""Pending work is rows. These modules create them, lease them to workers and report on them."""
