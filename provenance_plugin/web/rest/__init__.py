"""The endpoints that `provenance_plugin.rest.urls` mounts."""
