"""Hosts that have their own models, permissions and admin. Each is one more installed app."""
