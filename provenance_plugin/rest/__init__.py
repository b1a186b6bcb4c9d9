"""The REST API. Include `provenance_plugin.rest.urls`; it needs no settings of its own."""
